// Finding a folder's frames and putting them in order.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "io/layouts/layout.hpp"

namespace saccade::detail {

/// The entries whose names end in `suffix`, in any case, with numbers in the order of their
/// values. Hidden ones, such as the "._NAME" files that macOS leaves behind, are left out.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder,
                                               std::string_view suffix);

/// Stamps each file with the last number in its name, or, unless those numbers rise from file to
/// file, with its position.
std::vector<FrameFile> number_frames(const std::vector<std::filesystem::path>& files);

}  // namespace saccade::detail
