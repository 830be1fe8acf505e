// Decodes a video with the `ffmpeg` and `ffprobe` programs.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

#include "platform/child_process.hpp"
#include "platform/file.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

struct VideoFacts {
  double frames_per_second = 30;  ///< The default is for frames that have no rate of their own.
  std::size_t expected_frames = 0;
  double pixel_aspect = 1;
  int width = 0;
  int height = 0;
};

/// From ffprobe's lines of NAME=VALUE. Throws unless they tell of a video within the limits.
VideoFacts parse_video_facts(const std::filesystem::path& path, std::string_view text);

/// The next of the PPM images that ffmpeg decodes `path` into; false if no whole one follows.
bool read_video_frame(const std::filesystem::path& path, std::FILE* stream, Image<Rgb>& frame);

enum class Turning { as_shown, as_stored };

/// Gives each frame of a file's first video once.
class VideoDecoder {
 public:
  explicit VideoDecoder(std::filesystem::path path, Turning turning = Turning::as_shown);

  [[nodiscard]] const VideoFacts& facts() const { return facts_; }

  /// False after the last frame. Throws BadFile on reaching a cut, damage or another size.
  bool read(Image<Rgb>& frame);

 private:
  [[nodiscard]] std::unique_ptr<ChildProcess> start(
      Turning turning, std::initializer_list<std::string> options) const;
  /// What ffprobe says of the video and of its own libraries.
  [[nodiscard]] std::string probe() const;
  void check_ending();

  std::filesystem::path path_;
  VideoFacts facts_;
  std::size_t frames_read_ = 0;
  std::unique_ptr<ChildProcess> ffmpeg_;
};

}  // namespace saccade::detail
