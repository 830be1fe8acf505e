// The Schur solver of the landmarks, with Ceres as its reference.
#include "slam/backend/landmark_terms.hpp"

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/problem.h>
#include <ceres/rotation.h>
#include <ceres/solver.h>
#include <gtest/gtest.h>

#include <random>

#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using namespace detail;

/// A pose is camera_from_world, as a rotation vector and a translation.
struct Reprojection {
  template <class Number>
  bool operator()(const Number* pose, const Number* landmark, const Number* log_focal,
                  Number* residual) const {
    Number at[3];
    ceres::AngleAxisRotatePoint(pose, landmark, at);
    for (int axis = 0; axis < 3; ++axis) at[axis] += pose[3 + axis];
    residual[0] = (exp(*log_focal) * at[0] / at[2] - x / z) / kKeypointSigma;
    residual[1] = (exp(*log_focal) * at[1] / at[2] - y / z) / kKeypointSigma;
    residual[2] = (at[2] - z) / (z * kKeypointDepthSigma);
    return true;
  }

  double x, y, z;
};

/// The keyframes circle a room and look outwards. One observation in twenty is false.
class LandmarkAdjustment : public testing::Test {
 protected:
  static constexpr int kKeyframes = 40;
  static constexpr float kFocalFactor = 1.06F;

  LandmarkAdjustment() {
    std::mt19937 random(1);
    const auto within = [&](double most) {
      return static_cast<float>(std::uniform_real_distribution(-most, most)(random));
    };
    std::vector<Pose> truth;
    for (int keyframe = 0; keyframe < kKeyframes; ++keyframe) {
      truth.push_back(turned(1, 0.1 * keyframe) * shifted(0, 0, 0.5) * turned(0, within(0.1)));
      poses.push_back(truth.back() * shifted(within(0.005), within(0.005), within(0.005)));
    }
    for (int landmark = 0; landmark < 50 * kKeyframes; ++landmark) {
      const int first = landmark % (kKeyframes - 1);
      const Vec3 position = truth[first] * Vec3{within(0.8), within(0.6), 2 + within(0.7)};
      Track& track = tracks.emplace_back();
      for (int keyframe = first; keyframe < std::min(first + 4, kKeyframes); ++keyframe) {
        const Vec3 at = inverse(truth[keyframe]) * position;
        const double noise = keyframe > first + 1 && random() % 10 == 0 ? 0.05 : 0.003;
        track.push_back(
            {keyframe,
             {kFocalFactor * at.x + within(noise), kFocalFactor * at.y + within(noise), at.z}});
      }
    }
  }

  /// Returns the logarithm of the focal length's factor, and adjusts `poses`.
  double solve() {
    ThreadPool threads(1);
    LandmarkTerms terms(tracks);
    double log_focal = 0;
    for (int iteration = 0; iteration < 30; ++iteration) {
      terms.fit_landmarks(poses, std::exp(log_focal), threads);
      ReducedSystem system(kKeyframes);
      terms.add_to(system, [](int) { return true; });
      system.border.rightCols<kCalibrationUnknowns>().diagonal().array() += 1;
      const Eigen::VectorXd step = system.solve();
      apply_step(step, poses);
      log_focal += step.tail<kCalibrationUnknowns>()[0];
    }
    return log_focal;
  }

  /// The same by Ceres, which gives the keyframes' translations from the world.
  double solve_with_ceres(std::vector<std::array<double, 6>>& found) const {
    for (const Pose& pose : poses) {
      const auto [rotation, shift] = inverse(pose);
      found.push_back({0, 0, 0, shift[0], shift[1], shift[2]});
      ceres::RotationMatrixToAngleAxis(ceres::RowMajorAdapter3x3(rotation.data()),
                                       found.back().data());
    }
    std::vector<std::array<double, 3>> landmarks;
    landmarks.reserve(tracks.size());
    double log_focal = 0;
    ceres::Problem problem;
    for (const Track& track : tracks) {
      const Vec3 start = poses[track[0].keyframe] * track[0].point;
      landmarks.push_back({start.x, start.y, start.z});
      for (const auto& [keyframe, at] : track) {
        problem.AddResidualBlock(new ceres::AutoDiffCostFunction<Reprojection, 3, 6, 3, 1>(
                                     new Reprojection{at.x, at.y, at.z}),
                                 new ceres::CauchyLoss(kKeypointCauchySigmas),
                                 found[keyframe].data(), landmarks.back().data(), &log_focal);
      }
    }
    problem.SetParameterBlockConstant(found[0].data());
    ceres::Solver::Options options;
    options.linear_solver_type = ceres::SPARSE_SCHUR;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem, &summary);
    return log_focal;
  }

  std::vector<Pose> poses;
  std::vector<Track> tracks;
};

TEST_F(LandmarkAdjustment, FindsTheOptimumThatCeresFinds) {
  std::vector<std::array<double, 6>> reference;
  const double reference_focal = solve_with_ceres(reference);
  const double log_focal = solve();
  EXPECT_NEAR(std::exp(log_focal), kFocalFactor, 0.003);
  EXPECT_NEAR(log_focal, reference_focal, 2e-4);
  for (int keyframe = 0; keyframe < kKeyframes; ++keyframe) {
    for (int axis = 0; axis < 3; ++axis)
      EXPECT_NEAR(inverse(poses[keyframe]).translation[axis], reference[keyframe][3 + axis], 1e-3);
  }
}

TEST(TrackBuilder, ChainsMatchesButLetsNoKeyframeSeeALandmarkTwice) {
  std::vector<Keyframe> keyframes(3);
  for (Keyframe& keyframe : keyframes) {
    keyframe.view.camera = scene::default_camera(64, 48);
    keyframe.landmarks.points = {{0, 0, 1}, {0, 0, 2}};
  }
  TrackBuilder builder(keyframes);
  builder.add(1, 2, std::array{KeypointPair{0, 1}});
  builder.add(0, 1, std::array{KeypointPair{0, 0}});
  builder.add(0, 2, std::array{KeypointPair{1, 1}});
  const std::vector<Track> tracks = builder.tracks();
  ASSERT_EQ(tracks.size(), 1U);
  std::vector<std::pair<int, float>> seen;
  for (const auto& [keyframe, point] : tracks[0]) seen.emplace_back(keyframe, point.z);
  EXPECT_EQ(seen, (decltype(seen){{0, 1}, {1, 1}, {2, 2}}));
}

}  // namespace
}  // namespace saccade::test
