// Registration's SIMD steps on the CPU: warps, patch alignment and guided matching. Every `pixels`
// must have kSamplingSlack bytes after its last image.
#pragma once

#include <span>

#include "imgproc/kernels/resampling.h"
#include "imgproc/plane.hpp"
#include "registration/kernels/patches.h"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

void render_view(ThreadPool& pool, const AffineWarpParams& params, const uchar* pixels,
                 uchar* views);

void warp_pixels(ThreadPool& pool, const ResamplingParams& params, const uchar* pixels,
                 uchar* warped);

/// Warps into a plane of the result's size, with a box filter. A sample is NaN outside the source,
/// and where the mask, unless that is null, averages under `min_allowed`.
void sample_plane(const WarpParams& params, const SampleFootprint& footprint, const uchar* pixels,
                  const uchar* mask, float min_allowed, Plane& plane);

/// Aligns the second patch with the first, starting from its origin.
PointPair track_patch(const PairParams& params, PatchPair patches, const uchar* pixels);

/// The smallest guided_match_key among the second image's keypoints, which lie at `xs` and `ys`.
int best_guided_match(const PatchPair& patches, const OrbKeypoint* keypoints,
                      const uint* descriptors, std::span<const float> xs,
                      std::span<const float> ys);

}  // namespace saccade::detail
