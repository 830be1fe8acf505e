// Finds a depth camera's pose against a surface, by projective point-to-plane ICP.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"
#include "saccade/surface_map.hpp"

namespace saccade {

enum class TrackingStatus {
  tracked,
  /// The frame fits, but the scene leaves some motion open; there the pose keeps its first guess.
  under_constrained,
  /// The frame does not fit; the pose is the last known one.
  lost,
  /// SlamOptions::tracking_rate passed over the frame; the pose is the last known one.
  skipped,
};

/// Why a frame was not tracked.
enum class TrackingReason {
  none,
  too_few_readings,  ///< A blank frame, or one with nearly all its depth out of range.
  too_few_pairs,     ///< Too little of the frame lies on the model.
  large_residual,    ///< The best pose leaves the frame too far from the model.
  sliding_geometry,  ///< A bare wall, a corridor or the like: the frame can slide along it.
};

/// "tracked", "under-constrained", "lost" or "skipped".
std::string_view to_string(TrackingStatus status);

/// A phrase for users, such as "too few depth readings".
std::string_view to_string(TrackingReason reason);

/// Every number in it is finite, whatever the status.
struct TrackingResult {
  TrackingStatus status = TrackingStatus::lost;
  TrackingReason reason = TrackingReason::none;
  Pose world_from_camera;
  /// The root mean square of the pairs' point-to-plane distances, in metres.
  float residual = 0;
  /// The share of the frame's usable readings that found a partner on the model, 0 to 1.
  float paired_share = 0;
  /// The pose's inverse covariance, row by row, for a small motion (tx, ty, tz, rx, ry, rz) in
  /// the camera's own frame, in metres and radians. It takes the pixels' noise as independent,
  /// so it is optimistic in scale. Zero for a lost frame and for the first.
  std::array<double, 36> information{};
  /// ICP iterations, over all levels.
  int iterations = 0;
};

struct TrackerOptions {
  /// Readings nearer than this, in metres, are ignored.
  float min_depth = 0.2F;
  /// Readings farther than this, in metres, are ignored.
  float max_depth = 4.0F;
  /// Frames are tracked at their size divided by 1, 2, 4 or 8. 0 takes the least power of two
  /// that leaves at most 131,072 pixels.
  int compute_size_ratio = 0;
  /// The most iterations on each level of the pyramid, finest first: 0 to 100, and not all 0.
  std::array<int, 5> pyramid_iterations{4, 5, 10};
  /// A step under this, in metres and radians, ends a level. By default 2e-4 ends the finest,
  /// 5e-4 the next and 1e-3 the rest.
  std::optional<float> icp_threshold = std::nullopt;
  /// Smooths what is tracked with KFusion's filter: a radius of 2, and sigmas of 4 px and 0.1 m.
  bool bilateral_filter = false;
  /// How a GPU sums an iteration: 1 to 1,024 groups, of 32 to 256 work-items in steps of 32.
  /// A 0 is chosen for the device. The shape changes the last bits of a pose.
  std::array<int, 2> reduction_shape{};
};

namespace detail {
class TrackerBackend;
}

/// Aligns the frames of one camera. One thread at a time may use it.
class Tracker {
 public:
  Tracker(const Device& device, const Camera& camera, const TrackerOptions& options = {});
  Tracker(Tracker&& other) noexcept;
  Tracker& operator=(Tracker&& other) noexcept;
  ~Tracker();

  /// Aligns `depth` to `model`, which must come from the same Device. The search starts at
  /// `prior`, a guess of world_from_camera, or else at the model's own pose.
  [[nodiscard]] TrackingResult track(const DepthView& depth, const SurfaceMap& model,
                                     const std::optional<Pose>& prior = std::nullopt);

  /// One frame as a model for the next: odometry that needs no volume.
  [[nodiscard]] SurfaceMap surface(const DepthView& depth, const Pose& world_from_camera);

 private:
  std::unique_ptr<detail::TrackerBackend> backend_;
};

}  // namespace saccade
