// A bundle adjustment's sparse terms: how far each landmark reprojects from its keypoints. Unlike
// depth alone, they fix the focal length, and motion along a flat surface.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "slam/backend/landmark_tracks.hpp"
#include "slam/backend/reduced_system.hpp"

namespace saccade::detail {

/// A keypoint's standard deviation across its ray, in radians.
inline constexpr double kKeypointSigma = 0.002;
/// The same along its ray, as a share of its depth. It is wide, since corners lie on silhouettes.
inline constexpr double kKeypointDepthSigma = 0.02;
/// Under the Cauchy loss, an observation that is this many standard deviations off has half of its
/// weight.
inline constexpr double kKeypointCauchySigmas = 2;

/// For each iteration, call fit_landmarks() and then add_to(). The landmarks need no
/// back-substitution, since the next fit finds them again (variable projection).
class LandmarkTerms {
 public:
  explicit LandmarkTerms(std::vector<Track> tracks) : tracks_(std::move(tracks)) {}

  /// Puts each landmark where it fits best. The true focal length is `focal_factor` times the one
  /// that the observations were measured with.
  void fit_landmarks(std::span<const Pose> poses, double focal_factor, ThreadPool& threads);

  /// Adds the Schur complement of the landmarks, for the keyframes that `counts` accepts.
  void add_to(ReducedSystem& system, const std::function<bool(int keyframe)>& counts) const;

 private:
  struct Linearized;
  [[nodiscard]] Linearized linearize(const Observation& seen,
                                     const Eigen::Vector3d& landmark) const;

  std::vector<Track> tracks_;
  std::vector<Eigen::Vector3d> landmarks_;  // They are in the world.
  std::vector<Pose> camera_from_world_;
  double focal_factor_ = 1;
};

}  // namespace saccade::detail
