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
  /// The frame fits the model, and all six degrees of freedom are constrained.
  tracked,
  /// The frame fits, but the scene leaves some directions of motion unconstrained. Along those the
  /// pose keeps its initial estimate.
  under_constrained,
  /// The frame does not fit. The pose is Slam's last known one, or that of Tracker's model.
  lost,
  /// SlamOptions::tracking_rate skipped the frame. The pose is the last known one.
  skipped,
};

/// Why a frame was not tracked.
enum class TrackingReason {
  /// The frame was tracked or skipped.
  none,
  /// At most 1% of the pixels have a depth in range, as in a blank frame.
  too_few_readings,
  /// Under 15% of the readings have a correspondence on the model.
  too_few_pairs,
  /// Under half of the readings that overlap the model lie on it, or the colour does not agree with
  /// the keyframe's.
  large_residual,
  /// The degeneracy test failed: the view could slide along a bare wall, a corridor or the like.
  sliding_geometry,
};

/// "tracked", "under-constrained", "lost" or "skipped".
std::string_view to_string(TrackingStatus status);

/// A phrase for users, such as "too few depth readings".
std::string_view to_string(TrackingReason reason);

/// Every number in it is finite, whatever the status.
struct TrackingResult {
  /// Whether the frame was tracked, which says how far the pose can be trusted.
  TrackingStatus status = TrackingStatus::lost;
  /// Why the frame is lost or under-constrained.
  TrackingReason reason = TrackingReason::none;
  /// The camera's pose in the model's world, in metres.
  Pose world_from_camera;
  /// The root mean square of the correspondences' point-to-plane distances, in metres.
  float residual = 0;
  /// The inlier ratio: the fraction of the frame's usable readings that have a correspondence on
  /// the model, from 0 to 1.
  float paired_share = 0;
  /// The pose's inverse covariance, row by row, for a small motion (tx, ty, tz, rx, ry, rz) in
  /// the camera's own frame, in metres and radians. It takes the pixels' noise as independent,
  /// so it is optimistic in scale. Zero for a lost frame and for the first.
  std::array<double, 36> information{};
  /// The number of ICP iterations, summed over all levels.
  int iterations = 0;
};

struct TrackerOptions {
  /// Readings nearer than this are ignored. It is in metres, from 0 to below `max_depth`. Raise it
  /// to leave out what moves with the camera, such as a robot's arm.
  float min_depth = 0.2F;
  /// Readings farther than this are ignored. It is in metres, finite and above `min_depth`. Raising
  /// it gives ICP more of a large room to align, but from noisier readings.
  float max_depth = 4.0F;
  /// Frames are tracked at their width and height divided by this: 1, 2, 4 or 8. 0 takes the least
  /// power of two that leaves at most 131,072 pixels. Doubling it quarters the work, and costs some
  /// accuracy.
  int compute_size_ratio = 0;
  /// The most ICP iterations on each level of the pyramid, finest first: each from 0 to 100, and
  /// not all 0. A 0 skips its level. More on coarse levels follow faster motion, and more on fine
  /// ones converge further; both take longer.
  std::array<int, 5> pyramid_iterations{4, 5, 10};
  /// ICP leaves a level once the norm of its step, in metres and radians, is at most this: any
  /// finite number from 0. Raising it saves iterations and costs precision. By default it is 2e-4
  /// on the finest level, 5e-4 on the next and 1e-3 on the rest.
  std::optional<float> icp_threshold = std::nullopt;
  /// Smooths the depth with KFusion's bilateral filter: a radius of 2 pixels, and sigmas of 4
  /// pixels and 0.1 m. It takes time, and gains little on real recordings.
  bool bilateral_filter = false;
  /// The launch shape with which a GPU sums ICP's normal equations: 1 to 1,024 groups, of 32 to 256
  /// work-items in steps of 32. A 0 is chosen for the device. It changes only the speed and the
  /// last bits of a pose, and the CPU ignores it.
  std::array<int, 2> reduction_shape{};
};

namespace detail {
/// Aligns the depth frames of one camera to a model of a still scene.
///
/// For each frame, first get a model and then call track(). The model comes from
/// TsdfVolume::raycast() for frame-to-model tracking, or from surface() of the last frame for
/// frame-to-frame odometry. It remembers no pose between calls. One thread at a time may use it.
class TrackerBackend;
}  // namespace detail

/// Aligns the frames of one camera. One thread at a time may use it.
class Tracker {
 public:
  Tracker(const Device& device, const Camera& camera, const TrackerOptions& options = {});
  Tracker(Tracker&& other) noexcept;
  Tracker& operator=(Tracker&& other) noexcept;
  ~Tracker();

  /// Aligns `depth` to `model`, which must come from the same Device. ICP starts at `prior`, an
  /// estimate of world_from_camera, or else at the model's own pose.
  [[nodiscard]] TrackingResult track(const DepthView& depth, const SurfaceMap& model,
                                     const std::optional<Pose>& prior = std::nullopt);

  /// Turns a frame with a known pose into a model for track(), at the size that frames are tracked
  /// at. This gives odometry with no volume.
  [[nodiscard]] SurfaceMap surface(const DepthView& depth, const Pose& world_from_camera);

 private:
  std::unique_ptr<detail::TrackerBackend> backend_;
};

}  // namespace saccade
