#include "rgbd/depth_cells.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rgbd/depth_cells.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

/// The loops are plain enough for the compiler to vectorise. `none` is greater than any reading.
template <class Reading>
HWY_INLINE void pool_as(const DepthView& depth, int side, int columns, int top, int bottom,
                        Reading least, Reading none, float* __restrict metres) {
  const int width = depth.width();
  std::vector<Reading> line(static_cast<std::size_t>(columns) * side);
  Reading* __restrict nearest = line.data();
  for (int row = top; row < bottom; ++row) {
    std::ranges::fill(line, none);
    for (int y = row * side; y < std::min((row + 1) * side, depth.height()); ++y) {
      const auto* __restrict readings = reinterpret_cast<const Reading*>(
          static_cast<const std::byte*>(depth.data()) + y * depth.stride_bytes());
      for (int x = 0; x < width; ++x) {
        const Reading reading = readings[x] >= least ? readings[x] : none;
        nearest[x] = reading < nearest[x] ? reading : nearest[x];
      }
    }
    for (int count = columns * side / 2; count >= columns; count /= 2) {
      HWY_DEFAULT_UNROLL
      for (int x = 0; x < count; ++x) nearest[x] = std::min(nearest[2 * x], nearest[2 * x + 1]);
    }
    const float scale = 1 / depth.units_per_metre();
    for (int x = 0; x < columns; ++x)
      metres[row * columns + x] = (nearest[x] < none ? scale : 0) * static_cast<float>(nearest[x]);
  }
}

void pool_rows(const DepthView& depth, int side, int columns, int top, int bottom, float min_depth,
               float* metres) {
  if (depth.is_float()) {
    pool_as<float>(depth, side, columns, top, bottom, std::max(min_depth, 1e-6F), 1e30F, metres);
  } else {
    const float least =
        std::clamp<float>(std::ceil(min_depth * depth.units_per_metre()), 1, kNoReading);
    pool_as<ushort>(depth, side, columns, top, bottom, static_cast<ushort>(least), kNoReading,
                    metres);
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(pool_rows);

DepthView with_pixels(const DepthView& depth, const void* pixels) {
  if (depth.is_float())
    return DepthView(
        ImageView<float>{static_cast<const float*>(pixels), depth.width(), depth.height()});
  return {{static_cast<const ushort*>(pixels), depth.width(), depth.height()},
          depth.units_per_metre()};
}

void DepthCells::set(const DepthView& depth, const Camera& camera, float min_depth) {
  constexpr int kRowsInTask = 16;
  if (camera != full_) set_camera(camera);
  frame_ = on_host(depth);
  context_->pool().for_each_run(coarse_.height, kRowsInTask, [&](int top, int bottom) {
    HWY_DYNAMIC_DISPATCH(pool_rows)
    (frame_, side_, coarse_.width, top, bottom, min_depth, metres_.data());
  });
}

std::vector<float> DepthCells::undistorted(std::vector<float> metres) const {
  if (cell_of_pixel_.empty()) return metres;
  std::vector<float> pixels(metres.size());
  std::ranges::transform(cell_of_pixel_, pixels.begin(),
                         [&](int cell) { return cell >= 0 ? metres[cell] : 0; });
  return pixels;
}

void DepthCells::set_camera(const Camera& camera) {
  constexpr int kMaxCells = 32 * 1024;
  constexpr int kWidestVector = 16;
  constexpr int kUndistortionSteps = 30;
  for (side_ = 1; pixel_count(camera) > kMaxCells * side_ * side_;) side_ *= 2;
  coarse_ = downsampled(camera, side_);
  coarse_.width = divide_up(camera.width, side_);
  coarse_.height = divide_up(camera.height, side_);
  for (std::vector<float>* values : {&metres_, &ray_x_, &ray_y_})
    values->assign(size() + kWidestVector, 0);
  cell_of_pixel_.assign(is_distorted(camera) ? size() : 0, -1);
  Camera with_lens = coarse_;
  with_lens.distortion = camera.distortion;
  const LensParams lens = make_lens_params(with_lens, {});
  for (int cell = 0; cell < size(); ++cell) {
    const Point wanted = ray_of_pixel(lens.camera, cell);
    Point ray = wanted;
    for (int step = 0; step < kUndistortionSteps && is_distorted(camera); ++step) {
      const Projection at = project_with_distortion(lens, ray);
      if (step == 0 && at.seen != 0)
        cell_of_pixel_[cell] =
            static_cast<int>(std::lround(at.v) * coarse_.width + std::lround(at.u));
      ray = plus(ray, minus(wanted, ray_through(lens.camera, at.u, at.v)));
    }
    ray_x_[cell] = ray.x;
    ray_y_[cell] = ray.y;
  }
  full_ = camera;
}

DepthView DepthCells::on_host(const DepthView& depth) {
  if (depth.memory() == Memory::host) return depth;
  if (!download_) {
    download_ = std::make_shared<Download>(context_->gpu());
    download_->plan.upload_rows(download_->buffer, &download_->from);
    download_->plan.download_bytes(&download_->to, download_->buffer);
  }
  download_->from = rows_of(depth);
  const std::size_t bytes = download_->from.bytes();
  download_->buffer.grow(bytes);
  download_->to = std::as_writable_bytes(
      std::span(download_->staging.room_for(*context_->gpu(), bytes), bytes));
  download_->plan.run();
  return with_pixels(depth, download_->to.data());
}

}  // namespace saccade::detail
#endif
