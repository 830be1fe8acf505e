// Takes the shake out of a video. It needs the `ffmpeg` program, and its errors are as in
// video.hpp.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "saccade/device.hpp"

namespace saccade {

struct StabilizeOptions {
  /// Motion that is slower than about this many seconds is kept, from 0.05 to 60. A longer time is
  /// steadier, and crops more.
  float smoothing = 0.5F;
  /// The greatest share of the width and of the height that may be cropped away, from 0 to 0.5.
  float max_crop = 0.15F;
  /// It is told after each frame of each of the two passes how many are done, and of about how
  /// many, which is 0 if that is not known. It ends the job by throwing, and nothing is then
  /// written.
  std::function<void(std::size_t done, std::size_t total)> on_progress = nullptr;
};

struct Stabilized {
  int frames = 0;
  /// The frames, from 0, that share nothing with the one before. Each starts a shot of its own.
  std::vector<int> cuts;
  /// The share of the width and of the height that was cropped away, in the shot that lost most.
  double crop = 0;
  /// The root mean square of the picture's acceleration, in pixels per frame squared: as it was
  /// measured, and as that implies for the result.
  double shake_before = 0;
  double shake_after = 0;
  /// Each is a sentence about something that could not be kept.
  std::vector<std::string> warnings;
};

/// Writes a video of the same size, with the input's sound and its frames' times, turned as it is
/// meant to be shown. The output's extension picks its format. It appears only once it is whole.
Stabilized stabilize(const Device& device, const std::filesystem::path& input,
                     const std::filesystem::path& output, const StabilizeOptions& options = {});

}  // namespace saccade
