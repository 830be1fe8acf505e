// What a back end does for PointTracker.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "flow/sparse/kernels/corner_maths.h"
#include "flow/sparse/kernels/track_layout.h"
#include "imgproc/views.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/tracks.hpp"

namespace saccade::detail {

class CornerEngine {
 public:
  virtual ~CornerEngine() = default;
  /// The image is at least 3 pixels a side. `mask` may be empty.
  virtual std::vector<Point2> detect(const CornerParams& params, const GreyView& image,
                                     const GreyView& mask) = 0;
};

class TrackEngine {
 public:
  virtual ~TrackEngine() = default;
  /// Without `first`, the last call's second frame serves, and the parameters must be the same. If
  /// it throws, that frame is still there.
  virtual void track(const PointTrackParams& params, const GreyView* first, const GreyView& second,
                     std::span<const TrackStart> starts, std::span<TrackEnd> ends) = 0;
  /// Makes the last call's first frame the one that serves next.
  virtual void drop_second_frame() = 0;
};

std::unique_ptr<CornerEngine> make_cpu_corners(ThreadPool& pool);
std::unique_ptr<CornerEngine> make_gpu_corners(const Device& device);
std::unique_ptr<TrackEngine> make_cpu_tracks(ThreadPool& pool);
/// No call may have more levels.
std::unique_ptr<TrackEngine> make_gpu_tracks(const Device& device, int max_levels);

}  // namespace saccade::detail
