// Video files, read and written by the `ffmpeg` program. Without it both classes throw
// DeviceFailure. A path is always a file's name, never an option or a URL.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

#include "platform/child_process.hpp"
#include "platform/file.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// For frames that have no rate of their own, in frames a second.
inline constexpr double kDefaultFrameRate = 30;

struct VideoTiming {
  double frames_per_second = kDefaultFrameRate;
  std::size_t expected_frames = 0;
};

/// From ffprobe's lines of NAME=VALUE. Throws unless they tell of a video within the limits.
VideoTiming parse_video_facts(const std::filesystem::path& path, std::string_view facts);

/// The next of the PPM images that ffmpeg decodes `path` into; false if no whole one follows.
bool read_video_frame(const std::filesystem::path& path, std::FILE* stream, Image<Rgb>& frame);

/// Gives each frame of a file's first video once, turned as it is meant to be shown.
class VideoReader {
 public:
  explicit VideoReader(std::filesystem::path path);

  [[nodiscard]] double frames_per_second() const { return timing_.frames_per_second; }
  /// By the file's header, which may be a little off; 0 if it does not say.
  [[nodiscard]] std::size_t expected_frames() const { return timing_.expected_frames; }

  /// False after the last frame. Throws BadFile on reaching a cut or damage.
  bool read(Image<Rgb>& frame);

 private:
  void read_header();
  void check_ending();

  std::filesystem::path path_;
  VideoTiming timing_;
  std::size_t frames_read_ = 0;
  std::unique_ptr<ChildProcess> ffmpeg_;
};

/// The path's extension, such as .mp4, .mkv or .webm, picks the format. An odd width or height
/// gains a black line, as players need. Without commit() nothing is left behind.
class VideoWriter {
 public:
  VideoWriter(const std::filesystem::path& path, int width, int height,
              double frames_per_second = kDefaultFrameRate);

  void write(const Image<Rgb>& frame);
  /// After a write that failed, it fails in the same way.
  void commit();

 private:
  [[noreturn]] void fail(const ChildProcess::Ending& ending) const;

  std::filesystem::path path_;
  int width_;
  int height_;
  OutputFile file_;
  std::unique_ptr<ChildProcess> ffmpeg_;
};

}  // namespace saccade::detail
