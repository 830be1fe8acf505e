// A depth frame at about 160x120, on the host, for free space and for masks. Each cell has the
// nearest of its readings, so a thin obstacle is not lost.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rgbd/conversions.hpp"
#include "runtime/device_context.hpp"
#include "runtime/pinned_staging.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// The cells tile the frame as it was taken, lens and all. Each array has room for a vector past
/// its end.
class DepthCells {
 public:
  explicit DepthCells(std::shared_ptr<DeviceContext> context) : context_(std::move(context)) {}

  /// Readings under `min_depth` are left out. `depth` must last as long as frame() is used.
  void set(const DepthView& depth, const Camera& camera, float min_depth);

  /// The frame itself, in host memory.
  [[nodiscard]] const DepthView& frame() const { return frame_; }
  /// A cell's side, in pixels.
  [[nodiscard]] int side() const { return side_; }
  /// A pinhole camera with a pixel for each cell.
  [[nodiscard]] const Camera& camera() const { return coarse_; }
  [[nodiscard]] int size() const { return pixel_count(coarse_); }
  /// It is 0 for a cell with no reading.
  [[nodiscard]] std::span<const float> metres() const {
    return {metres_.data(), static_cast<std::size_t>(size())};
  }
  /// Each cell's ray is (x, y, 1).
  [[nodiscard]] const float* ray_x() const { return ray_x_.data(); }
  [[nodiscard]] const float* ray_y() const { return ray_y_.data(); }
  /// Resamples a depth for each cell into one for each of camera()'s pixels.
  [[nodiscard]] std::vector<float> undistorted(std::vector<float> metres) const;
  [[nodiscard]] std::vector<float> undistorted() const {
    return undistorted({metres().begin(), metres().end()});
  }

 private:
  struct Download {
    explicit Download(const std::shared_ptr<Gpu>& gpu) : stream(gpu) {}
    Stream stream;
    Buffer<uchar> buffer{stream};
    Plan plan{stream};
    PinnedStaging staging;
    Rows from;
    std::span<std::byte> to;
  };

  void set_camera(const Camera& camera);
  DepthView on_host(const DepthView& depth);

  std::shared_ptr<DeviceContext> context_;
  std::shared_ptr<Download> download_;
  DepthView frame_;
  Camera full_;
  Camera coarse_;
  int side_ = 1;
  std::vector<float> metres_;
  std::vector<float> ray_x_;
  std::vector<float> ray_y_;
  std::vector<int> cell_of_pixel_;  // It has -1 for no cell, and is empty without distortion.
};

/// The same kind of depth, with other pixels in host memory that have no padding.
DepthView with_pixels(const DepthView& depth, const void* pixels);

}  // namespace saccade::detail
