// Colour that is kept as one video, beside depth in files.
#pragma once

#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {

/// Has the recording take each frame's colour from the video's frame of the same number.
void use_video_color(const std::filesystem::path& video, Recording& recording);

}  // namespace saccade::detail
