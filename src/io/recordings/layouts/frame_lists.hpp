// Text files that name a recording's frames: TUM's depth.txt and rgb.txt, and associate.py's
// output.
#pragma once

#include <filesystem>
#include <optional>

#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {

/// The frames in depth.txt, or else in associations.txt, in time order, and their colour. Nothing
/// if the folder has neither.
std::optional<Recording> read_frame_lists(const std::filesystem::path& folder);

}  // namespace saccade::detail
