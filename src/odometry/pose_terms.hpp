// The reprojection errors of one frame's landmarks, as a function of its pose. They are summed many
// times for every frame, so they are floats in columns.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "saccade/geometry.hpp"
#include "saccade/tracks.hpp"

namespace saccade::detail {

/// Their unknown is a small (translation, rotation) of the camera, in its own frame.
struct PoseEquations {
  std::array<double, 36> hessian{};
  std::array<double, 6> gradient{};
};

/// Call clear(), and add() for each landmark. The poses are relative to one guess, in whose frame
/// the rays are given.
class PoseTerms {
 public:
  void clear(const Camera& camera, int count);
  /// The landmark is at `ray` / `inverse_depth`. `covariance` has the xx, xy and yy of its pixel.
  void add(Vec3 ray, float inverse_depth, Point2 pixel, std::array<float, 3> covariance,
           bool is_proven);

  /// In squared standard deviations; infinity behind the camera. It lasts until the next call.
  [[nodiscard]] std::span<const float> squared_errors(const Pose& camera_from_guess);
  /// In standard deviations.
  [[nodiscard]] float median_error(const Pose& camera_from_guess, bool only_proven);
  /// Under a Cauchy loss of that width in standard deviations, which is cut off at five times that.
  [[nodiscard]] PoseEquations sum(const Pose& camera_from_guess, bool only_proven,
                                  float width) const;

  /// The error (u, v) has unit variance as (kWhiteU u, kWhiteUV u + kWhiteV v).
  enum Column { kX, kY, kZ, kInverseDepth, kU, kV, kWhiteU, kWhiteUV, kWhiteV, kProven, kColumns };
  using Columns = std::array<std::vector<float>, kColumns>;

 private:
  Camera camera_;
  int count_ = 0;
  Columns columns_;
  std::vector<float> errors_;
};

}  // namespace saccade::detail
