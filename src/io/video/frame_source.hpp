// The frames of a video or of a folder of stills, one after another.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "io/images/still.hpp"
#include "io/video/video.hpp"

namespace saccade::detail {

/// Whether the name ends as that of a PNG, JPEG or TIFF does.
bool is_named_as_still(const std::filesystem::path& path);

class FrameSource {
 public:
  /// A folder's stills come in the order of the numbers in their names. Other files are passed
  /// over.
  explicit FrameSource(const std::filesystem::path& path);

  /// As VideoReader has them.
  [[nodiscard]] double frames_per_second() const;
  [[nodiscard]] std::size_t expected_frames() const;

  /// Empty after the last frame. Throws BadFile for one that is unlike the one before it.
  std::optional<GreyFrame> next();

 private:
  std::optional<VideoReader> video_;
  Image<Rgb> color_;
  std::vector<std::filesystem::path> stills_;
  std::size_t next_still_ = 0;
  FrameFormat last_format_;
};

}  // namespace saccade::detail
