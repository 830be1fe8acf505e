#include "io/video/frame_source.hpp"

#include <algorithm>

#include "io/recordings/layouts/listing.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {

bool is_named_as_still(const std::filesystem::path& path) {
  const std::string name = path.string();
  return names_image(name) || ends_with_in_any_case(name, ".tif") ||
         ends_with_in_any_case(name, ".tiff");
}

FrameSource::FrameSource(const std::filesystem::path& path) {
  if (!is_folder(path)) {
    video_.emplace(path);
    return;
  }
  std::ranges::copy_if(list_folder(path, ""), std::back_inserter(stills_), is_named_as_still);
  if (stills_.empty()) {
    throw file_error(path, "there are no PNG, JPEG or TIFF frames in this folder");
  }
}

double FrameSource::frames_per_second() const {
  return video_ ? video_->frames_per_second() : kDefaultFrameRate;
}

std::size_t FrameSource::expected_frames() const {
  return video_ ? video_->expected_frames() : stills_.size();
}

std::optional<GreyFrame> FrameSource::next() {
  if (video_ && video_->read(color_)) {
    Image<std::uint8_t> grey(color_.width(), color_.height());
    std::ranges::transform(color_, grey.begin(), to_grey);
    return grey;
  }
  if (next_still_ == stills_.size()) {
    return std::nullopt;
  }
  GreyFrame frame = read_grey_frame(stills_[next_still_]);
  if (next_still_ > 0) {
    check_alike(stills_[next_still_ - 1], last_format_, stills_[next_still_], format_of(frame));
  }
  last_format_ = format_of(frame);
  ++next_still_;
  return frame;
}

}  // namespace saccade::detail
