#include "commands/picture_series.hpp"

#include <algorithm>
#include <array>

#include "commands/scan_files.hpp"
#include "io/text/text_table.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {

bool is_named_as_video(const std::filesystem::path& path) {
  return std::ranges::any_of(
      std::array{".mp4", ".mkv", ".mov", ".avi", ".webm"},
      [&path](const char* end) { return detail::ends_with_in_any_case(path.string(), end); });
}

std::filesystem::path numbered_file(const std::filesystem::path& folder, std::size_t number,
                                    std::string_view extension) {
  return folder / fmt::format("{:06}{}", number, extension);
}

PictureSeries::PictureSeries(const std::filesystem::path& path, int width, int height,
                             double frames_per_second)
    : path_(path) {
  if (is_named_as_video(path)) {
    video_.emplace(path, width, height, frames_per_second);
  } else if (wanted()) {
    make_output_folder(path);
  }
}

template <class Pixel>
void PictureSeries::save(std::size_t number, const Image<Pixel>& picture) const {
  if (wanted() && !video_) {
    write_png(numbered_file(path_, number, ".png"), picture.view());
  }
}

template void PictureSeries::save(std::size_t, const Image<Rgb>&) const;
template void PictureSeries::save(std::size_t, const Image<std::uint8_t>&) const;

void PictureSeries::append(const Image<Rgb>& picture) {
  if (video_) {
    video_->write(picture);
  }
}

void PictureSeries::append(const Image<std::uint8_t>& picture) {
  if (video_) {
    Image<Rgb> color(picture.width(), picture.height());
    std::ranges::transform(picture, color.begin(), [](std::uint8_t grey) {
      return Rgb{grey, grey, grey};
    });
    video_->write(color);
  }
}

void PictureSeries::finish() {
  if (video_) {
    video_->commit();
  }
}

}  // namespace saccade::cli
