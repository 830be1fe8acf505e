// kernels/depth.h on the CPU, for whole images.
#pragma once

#include <array>
#include <span>

#include "imgproc/kernels/depth.h"
#include "imgproc/plane.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// Holes and readings out of range become 0.
void convert_depth(ThreadPool& pool, const DepthView& depth, const DepthFormat& format,
                   Plane& metres);

/// Surfels with each field in a plane of its own, for reading in order.
struct SurfelPlanes {
  std::array<Plane, 3> normal;
  Plane depth;
};

void shape_planes(ThreadPool& pool, const Plane& depths, const Pinhole& camera,
                  SurfelPlanes& surface);

/// Whole surfels, row by row, for looking up at random.
void shape_surface(ThreadPool& pool, const Plane& depths, const Pinhole& camera,
                   std::span<Surfel> surface);

}  // namespace saccade::detail
