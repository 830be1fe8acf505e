#include "io/recordings/depth_filter.hpp"

#include <algorithm>

#include "io/images/mask.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {
namespace {

template <class Reading>
void drop_under(const Image<std::uint8_t>& levels, int least, Reading* depth) {
  std::transform(levels.begin(), levels.end(), depth, depth,
                 [least](int level, Reading reading) { return level < least ? 0 : reading; });
}

}  // namespace

DepthFilter::DepthFilter(const SequenceOptions& options, Recording& recording, FrameSize size)
    : size_(size) {
  if (options.mask && !is_folder(*options.mask)) {
    mask_ = read_fitting_mask(*options.mask);
  } else if (options.mask) {
    masks_ = list_images(*options.mask);
    if (recording.frames.empty())
      throw file_error(*options.mask, "a pipe takes one mask, not a folder");
    if (masks_.size() != recording.frames.size()) {
      throw file_error(*options.mask,
                       "there are {} masks for {} frames; give one each, or one for all",
                       masks_.size(), recording.frames.size());
    }
  }

  if (recording.confidence.empty() || options.min_confidence == 0) return;
  confidence_ = recording.confidence;
  try {
    static_cast<void>(read_confidence(recording.frames.front()));
    min_confidence_ = options.min_confidence;
  } catch (const BadFile& error) {
    recording.warnings.push_back(fmt::format("the confidence maps are not used: {}", error.what()));
  }
}

template <class Reading>
void DepthFilter::apply(const FrameFile& frame, Reading* depth) const {
  drop_under(mask_, 1, depth);
  if (!masks_.empty()) drop_under(read_fitting_mask(masks_[frame.index]), 1, depth);
  if (min_confidence_ > 0) drop_under(read_confidence(frame), min_confidence_, depth);
}
template void DepthFilter::apply(const FrameFile&, std::uint16_t*) const;
template void DepthFilter::apply(const FrameFile&, float*) const;

Image<std::uint8_t> DepthFilter::read_fitting_mask(const std::filesystem::path& path) const {
  Image<std::uint8_t> mask = read_mask(path);
  if (FrameSize{mask.width(), mask.height()} != size_) {
    throw file_error(path, "the mask is {}x{}, but the depth is {}x{}", mask.width(), mask.height(),
                     size_.width, size_.height);
  }
  return mask;
}

Image<std::uint8_t> DepthFilter::read_confidence(const FrameFile& frame) const {
  std::filesystem::path path = confidence_ / frame.path.filename();
  if (!is_file(path)) path.replace_extension(".png");
  Image<std::uint8_t> levels = read_grey(path);
  if (FrameSize{levels.width(), levels.height()} != size_ ||
      std::ranges::max(levels) > kHighConfidence) {
    throw file_error(path, "expected ARKit's levels 0, 1 and 2, at the depth's size of {}x{}",
                     size_.width, size_.height);
  }
  return levels;
}

}  // namespace saccade::detail
