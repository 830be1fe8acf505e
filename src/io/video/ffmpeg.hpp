// Runs the `ffmpeg` and `ffprobe` programs, and decodes a video with them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

#include "platform/child_process.hpp"
#include "platform/file.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// Without its protocol, "-x.mp4" would be an option and "pipe:0.mp4" standard input.
std::string file_url(const std::filesystem::path& path);

/// Throws DeviceFailure, naming the video at `path`, if the program cannot be run.
std::unique_ptr<ChildProcess> start_for_video(const std::filesystem::path& path,
                                              const std::vector<std::string>& arguments);

/// The first line of ffmpeg's errors, less the "[mp4 @ 0x5612] " or "URL: " that it starts with.
std::string ffmpeg_error(const ChildProcess::Ending& ending, const std::string& url);

struct VideoTiming {
  double frames_per_second = 30;  ///< The default is for frames that have no rate of their own.
  std::size_t expected_frames = 0;
};

/// From ffprobe's lines of NAME=VALUE. Throws unless they tell of a video within the limits.
VideoTiming parse_video_facts(const std::filesystem::path& path, std::string_view facts);

/// The next of the PPM images that ffmpeg decodes `path` into; false if no whole one follows.
bool read_video_frame(const std::filesystem::path& path, std::FILE* stream, Image<Rgb>& frame);

/// Gives each frame of a file's first video once, turned as it is meant to be shown.
class VideoDecoder {
 public:
  explicit VideoDecoder(std::filesystem::path path);

  [[nodiscard]] const VideoTiming& timing() const { return timing_; }

  /// False after the last frame. Throws BadFile on reaching a cut or damage.
  bool read(Image<Rgb>& frame);

 private:
  /// What ffprobe says of the video and of its own libraries.
  [[nodiscard]] std::string probe() const;
  void check_ending();

  std::filesystem::path path_;
  VideoTiming timing_;
  std::size_t frames_read_ = 0;
  std::unique_ptr<ChildProcess> ffmpeg_;
};

}  // namespace saccade::detail
