// Where a stream's pictures go.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

#include "saccade/io.hpp"
#include "saccade/video.hpp"

namespace saccade::cli {

/// Whether the name ends as that of a video that can be written does.
bool is_named_as_video(const std::filesystem::path& path);

/// FOLDER/000012.EXTENSION.
std::filesystem::path numbered_file(const std::filesystem::path& folder, std::size_t number,
                                    std::string_view extension);

/// A video if the path is named as one, and otherwise a folder of numbered PNGs.
class PictureSeries {
 public:
  /// An empty path wants no pictures. A video gets the source's rate and its pixels' shape.
  PictureSeries(const std::filesystem::path& path, int width, int height,
                const VideoReader& source);

  [[nodiscard]] bool wanted() const { return !path_.empty(); }

  /// Give each picture to both: to save() from any thread, and then to append() in order.
  template <class Pixel>
  void save(std::size_t number, const Image<Pixel>& picture) const {
    if (wanted() && !video_) write_png(numbered_file(path_, number, ".png"), picture.view());
  }
  template <class Pixel>
  void append(const Image<Pixel>& picture) {
    if (video_) video_->write(picture.view());
  }

  void finish();

 private:
  std::filesystem::path path_;
  std::optional<VideoWriter> video_;
};

}  // namespace saccade::cli
