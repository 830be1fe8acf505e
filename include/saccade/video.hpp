// Videos, which the `ffmpeg` program reads and writes. Without it, opening one throws
// DeviceFailure. A path is always a file's name, never an option or a URL. Other errors are as in
// io.hpp.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>

#include "saccade/image.hpp"
#include "saccade/io.hpp"

namespace saccade {

/// Gives each frame of a video once, turned as it is meant to be shown. Call read_color() or
/// read_grey() until it gives nothing; each call takes one frame. One thread at a time may use it.
class VideoReader {
 public:
  /// `path` is a video, or a folder of stills, which come in the order of the
  /// numbers in their names. A folder needs no ffmpeg.
  explicit VideoReader(const std::filesystem::path& path);
  VideoReader(VideoReader&& other) noexcept;
  VideoReader& operator=(VideoReader&& other) noexcept;
  ~VideoReader();

  /// The mean rate, or 30 for frames that have none.
  [[nodiscard]] double frames_per_second() const;
  /// A pixel's width divided by its height, as it is meant to be shown. It is 1 for a folder.
  [[nodiscard]] double pixel_aspect() const;
  /// The count in the file's header, which may be a little off, or 0 if it has none.
  [[nodiscard]] std::size_t expected_frames() const;

  /// The next frame, or nothing after the last. It throws BadFile on reaching a cut or damage, and
  /// for a frame whose size or depth differs from that of the one before it.
  std::optional<Image<Rgb>> read_color();
  /// The same in grey. A video's frames have 8 bits, and a folder's keep their full depth.
  std::optional<GreyImage> read_grey();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Call write() for each frame, and then finish(). Until that returns, the file does not have its
/// name, and without it nothing is left behind. One thread at a time may use it.
class VideoWriter {
 public:
  /// The path's extension, such as .mp4, .mkv or .webm, picks the format. The sides are in pixels,
  /// and an odd one gains a black line, as players need. The rate must be above 0, and so must
  /// `pixel_aspect`, which is as VideoReader gives it.
  VideoWriter(const std::filesystem::path& path, int width, int height,
              double frames_per_second = 30, double pixel_aspect = 1);
  VideoWriter(VideoWriter&& other) noexcept;
  VideoWriter& operator=(VideoWriter&& other) noexcept;
  ~VideoWriter();

  /// The frame must have the video's size, and be in host memory.
  void write(const ImageView<Rgb>& frame);
  void write(const ImageView<std::uint8_t>& frame);

  /// Completes the file, which needs at least one frame. After a write that failed, it fails too.
  void finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace saccade
