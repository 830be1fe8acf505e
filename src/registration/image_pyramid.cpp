#include "registration/image_pyramid.hpp"

#include <algorithm>
#include <cmath>

#include "registration/cpu_sampling.hpp"

namespace saccade::detail {
namespace {

constexpr int kRowsPerTask = 64;
constexpr int kMinLevelSide = 16;
// Of 255. A mask's average is lower where a sample takes in any masked pixel to speak of.
constexpr int kMinAllowed = 250;

void halve_row(const std::uint8_t* __restrict upper, const std::uint8_t* __restrict lower,
               int width, std::uint8_t* __restrict to) {
  for (int x = 0; x < width; ++x) {
    to[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) / 4;
  }
}

SampleGrid grid_of(const Matrix3& affine) {
  const PlanarTransform map = to_transform(affine);
  return {{map.x.z, map.y.z}, {map.x.x, map.y.x}, {map.x.y, map.y.y}};
}

}  // namespace

void ImagePyramid::build_levels(ThreadPool& pool, const GreyView& image, bool is_mask,
                                std::vector<Level>& levels) {
  int count = 1;
  while (std::min(image.width, image.height) >> count >= kMinLevelSide) ++count;
  levels.resize(count);
  for (int index = 0; index < count; ++index) {
    Level& level = levels[index];
    const int width = image.width >> index;
    level.size = {width, image.height >> index};
    level.pixels.resize(width * level.size.height + kSamplingSlack);
    pool.for_each_run(level.size.height, kRowsPerTask, [&](int first, int end) {
      for (int y = first; y < end; ++y) {
        std::uint8_t* row = &level.pixels[y * width];
        if (index > 0) {
          const Level& finer = levels[index - 1];
          const std::uint8_t* upper = &finer.pixels[2 * y * finer.size.width];
          halve_row(upper, upper + finer.size.width, width, row);
        } else if (is_mask) {
          std::ranges::transform(std::span(row_of(image, y), width), row,
                                 [](std::uint8_t value) { return value != 0 ? 255 : 0; });
        } else {
          std::copy_n(row_of(image, y), width, row);
        }
      }
    });
  }
}

void ImagePyramid::build(ThreadPool& pool, const GreyView& image, const GreyView& mask) {
  build_levels(pool, image, false, greys_);
  if (mask.width > 0) {
    build_levels(pool, mask, true, masks_);
  } else {
    masks_.clear();
  }
}

bool ImagePyramid::allows(float x, float y) const {
  if (!has_mask()) return true;
  const auto [width, height] = size();
  return masks_[0].pixels[std::clamp<long>(std::lround(y), 0, height - 1) * width +
                          std::clamp<long>(std::lround(x), 0, width - 1)] != 0;
}

int ImagePyramid::level_for(double step) const {
  // One tap then serves a sample, whose step is from 2/3 to 4/3 of the level's pixels.
  int level = 0;
  while (level + 1 < std::ssize(greys_) && step >= (4 << level) / 3.0) ++level;
  return level;
}

void ImagePyramid::sample(const Matrix3& image_from_plane, Plane& plane) const {
  const Matrix3 local = linearised(image_from_plane, {plane.width() / 2.0, plane.height() / 2.0});
  const int level =
      level_for(std::min(std::hypot(local[0], local[3]), std::hypot(local[1], local[4])));
  const Matrix3 level_from_image = image_from_copy(1.0 / (1 << level));
  const Level& grey = greys_[level];
  const PlanarTransform map = to_transform(compose(level_from_image, image_from_plane));
  sample_plane(
      {{0, grey.size.width, grey.size.height}, plane.width(), plane.height(), map.x, map.y, map.w},
      footprint_of(grid_of(compose(level_from_image, local))), grey.pixels.data(),
      has_mask() ? masks_[level].pixels.data() : nullptr, kMinAllowed, plane);
}

SmallCopy ImagePyramid::copy_at(ThreadPool& pool, double step) const {
  // A finer level than for sampling, since keypoints need all the detail that the copy can hold.
  const int level = level_for(step * 2 / 3);
  const auto shrunk = [&](int side) { return std::max(static_cast<int>(side / step), 1); };
  const auto render = [&](const Level& from) {
    Image<std::uint8_t> image(shrunk(size().width), shrunk(size().height));
    if (image.width() == from.size.width && image.height() == from.size.height &&
        step == 1 << level) {
      std::copy_n(from.pixels.begin(), image.size(), image.begin());
    } else {
      render_view(pool,
                  {{0, from.size.width, from.size.height},
                   {0, image.width(), image.height()},
                   grid_of(image_from_copy(step / (1 << level)))},
                  from.pixels.data(), image.data());
    }
    return image;
  };
  SmallCopy copy{.grey = render(greys_[level]), .step = step};
  if (has_mask()) {
    copy.mask = render(masks_[level]);
    for (std::uint8_t& value : copy.mask) value = value >= kMinAllowed ? 255 : 0;
  }
  return copy;
}

}  // namespace saccade::detail
