// Checks by their pictures that a stereo recording's images belong together.
#pragma once

#include "io/recordings/stereo/stereo_source.hpp"

namespace saccade::detail {

/// Samples a few of the frames. Throws InvalidArgument if the cameras are swapped or out of step,
/// or the rig does not rectify them. Returns a warning, or an empty string.
std::string check_stereo_frames(const std::filesystem::path& recording, const StereoSource& source,
                                const std::vector<FrameFile>& frames, const StereoRig& rig,
                                int max_disparity);

}  // namespace saccade::detail
