// kernels/depth.h and kernels/lens.h on the CPU, for whole images.
#pragma once

#include <array>
#include <span>

#include "imgproc/plane.hpp"
#include "rgbd/kernels/depth.h"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// A depth frame in metres, undistorted. Holes and readings out of range are 0.
class CpuDepth {
 public:
  void set(ThreadPool& pool, const DepthView& depth, const Camera& camera, float min_depth,
           float max_depth);

  [[nodiscard]] const Plane& metres() const { return metres_; }

 private:
  Plane metres_;
  Plane distorted_;
};

/// Surfels as a structure of arrays, for reading in order.
struct SurfelPlanes {
  std::array<Plane, 3> normal;
  Plane depth;
};

void compute_surfel_planes(ThreadPool& pool, const Plane& depths, const Pinhole& camera,
                           SurfelPlanes& surface);

/// Makes the depths' surfels as an array of structures, row by row, for random access.
void compute_surfels(ThreadPool& pool, const Plane& depths, const Pinhole& camera,
                     std::span<Surfel> surface);

}  // namespace saccade::detail
