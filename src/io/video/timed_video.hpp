// Rewrites a video's pictures, and keeps the rest: its sound, its frames' times and its colours.
#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/video/video_decoder.hpp"
#include "platform/output_file.hpp"

namespace saccade::detail {

struct SourceVideo {
  explicit SourceVideo(std::filesystem::path file);

  std::filesystem::path path;
  std::string probed;
  VideoFacts facts;
};

/// Gives each frame once, turned as it is meant to be shown, as planes of bytes.
class PlaneDecoder {
 public:
  /// Luma and then the two chroma planes, of half its size.
  explicit PlaneDecoder(const SourceVideo& source);
  /// Luma alone, shrunk to at most that side. It also lists the frames' times in a file.
  PlaneDecoder(const SourceVideo& source, int max_side, const std::filesystem::path& times);

  /// False after the last frame. Throws BadFile on reaching a cut or damage.
  bool read();
  [[nodiscard]] std::span<const Image<std::uint8_t>> planes() const { return planes_; }
  [[nodiscard]] double pixel_aspect() const { return pixel_aspect_; }

 private:
  void start(const std::string& filter, bool has_chroma, std::vector<std::string> other_output);

  const SourceVideo& source_;
  std::unique_ptr<ChildProcess> ffmpeg_;
  std::vector<Image<std::uint8_t>> planes_;
  double pixel_aspect_ = 1;
  std::size_t frames_read_ = 0;
};

/// Call write() with the three planes of each of the source's frames, and then finish().
class TimedEncoder {
 public:
  /// The sides are even. `times` is what a PlaneDecoder has listed.
  TimedEncoder(const SourceVideo& source, const std::filesystem::path& times,
               std::filesystem::path path, OutputFile& file, int width, int height,
               double pixel_aspect);

  void write(std::span<const Image<std::uint8_t>> planes);
  /// Commits the file.
  void finish();

 private:
  void read_time();
  void send(std::string_view bytes);

  std::filesystem::path path_;
  OutputFile& file_;
  std::ifstream times_;
  std::int64_t time_ = 0;  ///< The next frame's, in the source's time base.
  std::unique_ptr<ChildProcess> ffmpeg_;
};

/// A sentence for each thing of the source's that a TimedEncoder cannot keep in that output.
std::vector<std::string> losses_in_rewriting(const SourceVideo& source,
                                             const std::filesystem::path& output);

}  // namespace saccade::detail
