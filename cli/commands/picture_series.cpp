#include "commands/picture_series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/files.hpp"

namespace saccade::cli {

bool is_named_as_video(const std::filesystem::path& path) {
  return std::ranges::any_of(std::array{".mp4", ".mkv", ".mov", ".avi", ".webm"},
                             [&path](const char* end) { return has_extension(path, end); });
}

std::filesystem::path numbered_file(const std::filesystem::path& folder, std::size_t number,
                                    std::string_view extension) {
  return folder / fmt::format("{:06}{}", number, extension);
}

PictureSeries::PictureSeries(const std::filesystem::path& path, int width, int height,
                             const VideoReader& source)
    : path_(path) {
  if (is_named_as_video(path)) {
    video_.emplace(path, width, height, source.frames_per_second(), source.pixel_aspect());
  } else if (wanted()) {
    make_output_folder(path);
  }
}

void PictureSeries::finish() {
  if (video_) {
    video_->finish();
  }
}

}  // namespace saccade::cli
