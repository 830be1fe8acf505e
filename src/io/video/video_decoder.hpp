// Decodes a video with the `ffmpeg` and `ffprobe` programs.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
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
  /// ffmpeg's option for whether frames are repeated or dropped, which has been renamed.
  std::string rate_option{};
};

/// What ffprobe says of the file's first video and of its own libraries, as lines of NAME=VALUE.
std::string probe_video(const std::filesystem::path& path);

/// Throws BadFile if the ffmpeg that decoded those frames ended at a cut or at damage.
void check_video_ending(const std::filesystem::path& path, const ChildProcess::Ending& ending,
                        std::size_t frames_read, const VideoFacts& facts);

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
  void check_ending();

  std::filesystem::path path_;
  VideoFacts facts_;
  std::size_t frames_read_ = 0;
  std::unique_ptr<ChildProcess> ffmpeg_;
};

}  // namespace saccade::detail
