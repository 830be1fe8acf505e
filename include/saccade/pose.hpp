// Finds a camera's pose from matched points, many of them wrong.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/homography.hpp"

namespace saccade {

/// A point of the world and the pixel that shows it. A row with a number that is not finite is an
/// outlier.
struct Sighting {
  /// The pixel's column and row.
  double x = 0;
  double y = 0;
  /// The point, in any unit, and as far from the origin as a map's coordinates are.
  std::array<double, 3> point{};
};

struct PoseOptions {
  /// For two views: the distance from the epipolar geometry (Sampson's) that an inlier stays under,
  /// in pixels, from 0.001 to 1,000. Motion counts only as parallax of twice as much.
  float epipolar_threshold = 1;
  /// For sightings: the reprojection error that an inlier stays under, in the same range.
  float reprojection_threshold = 4;
  /// The most minimal samples to draw, from 1 to 100,000,000. The search stops sooner at 99.9%
  /// confidence.
  int max_iterations = 100'000;
  /// The seed of the random samples may be any value. The same seed, input and device give the same
  /// bits.
  std::uint32_t seed = 0;
};

/// A model, or the reason for none.
struct PoseFit {
  /// Whether a model was found.
  explicit operator bool() const { return status == FitStatus::found; }

  FitStatus status = FitStatus::no_model;
  /// With FitReason::pure_rotation from relative(), the pose's rotation and the inliers hold.
  FitReason reason = FitReason::too_few_matches;
  /// From relative(), `second_from_first`, whose translation has unit length. From absolute(),
  /// `camera_from_world`, in the points' unit.
  Pose pose;
  /// The essential or the fundamental matrix M, row by row and of unit norm, with x2' M x1 = 0. It
  /// is otherwise all zero.
  std::array<double, 9> matrix{};
  /// 1 for each row that is within the threshold and not behind a camera, else 0.
  std::vector<std::uint8_t> mask;
  /// From relative(), each match's place in the first camera's frame, in baselines. It is NaN for
  /// an outlier, and for a point that is too far off to have parallax.
  std::vector<Vec3> points;
  /// The number of ones in `mask`.
  int inliers = 0;
  /// The root mean square of the inliers' errors, in pixels.
  double residual = 0;
  /// The number of minimal samples drawn. GPUs draw thousands at once.
  int iterations = 0;
};

namespace detail {
class PoseBackend;
}

/// LO-RANSAC with an a-contrario test of the result, as HomographyEstimator. A camera's lens is
/// honoured. Its size may be 0 if it is not known; otherwise points well outside it throw
/// InvalidArgument. A problem has at most 4,194,304 rows. One thread at a time may use it.
class PoseEstimator {
 public:
  explicit PoseEstimator(const Device& device, const PoseOptions& options = {});
  PoseEstimator(PoseEstimator&& other) noexcept;
  PoseEstimator& operator=(PoseEstimator&& other) noexcept;
  ~PoseEstimator();

  /// The motion between two views, by the essential matrix. It needs 6 matches.
  [[nodiscard]] PoseFit relative(std::span<const Correspondence<double>> matches,
                                 const Camera& first, const Camera& second);
  /// The fundamental matrix, in pixels, for cameras that are not known. It needs 8 matches.
  [[nodiscard]] PoseFit fundamental(std::span<const Correspondence<double>> matches);
  /// The camera's pose among known points (PnP). It needs 4 sightings.
  [[nodiscard]] PoseFit absolute(std::span<const Sighting> sightings, const Camera& camera);

 private:
  std::unique_ptr<detail::PoseBackend> backend_;
};

}  // namespace saccade
