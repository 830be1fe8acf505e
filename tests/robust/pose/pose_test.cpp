#include "saccade/pose.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "robust/pose/cpu_models.hpp"
#include "scene/planted_views.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using scene::direction_error;
using scene::plant_views;
using scene::PlantedViews;
using scene::rotation_error;
using scene::ViewRecipe;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Camera kCamera = ViewRecipe{}.camera;

/// The share of the rows whose place in the mask is what was planted.
double agreement(const PoseFit& fit, const PlantedViews& views) {
  int same = 0;
  for (std::size_t row = 0; row < fit.mask.size(); ++row)
    same += fit.mask[row] == views.is_planted[row] ? 1 : 0;
  return 1.0 * same / views.matches.size();
}

double shift_error(const Pose& one, const Pose& other) {
  const auto along = [&](int axis) { return one.translation[axis] - other.translation[axis]; };
  return std::hypot(along(0), along(1), along(2));
}

class Poses : public BackendTest {
 protected:
  PoseFit relative(const PlantedViews& views, const Camera& camera = kCamera,
                   const PoseOptions& options = {}) {
    return PoseEstimator(device(), options).relative(views.matches, camera, camera);
  }
};
SACCADE_TEST_ON_ALL(Poses);

TEST_P(Poses, TwoViewsGiveTheMotionAndThePointsAmongThreeTimesAsManyOutliers) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    const PlantedViews views = plant_views({.count = 1200, .noise = 0.3, .seed = seed});
    const PoseFit fit = relative(views);
    ASSERT_TRUE(fit) << seed;
    EXPECT_LT(rotation_error(fit.pose, views.second_from_first), 0.1);
    EXPECT_LT(shift_error(fit.pose, views.second_from_first), 0.01);
    EXPECT_GT(agreement(fit, views), 0.99);
    int near = 0;
    for (std::size_t row = 0; row < fit.points.size(); ++row) {
      near += std::abs(fit.points[row].z / views.sightings[row].point[2] - 1) < 0.05 ? 1 : 0;
      EXPECT_TRUE(fit.mask[row] != 0 || std::isnan(fit.points[row].z));
    }
    EXPECT_GT(near, 0.85 * fit.inliers);
  }
}

TEST_P(Poses, SightingsGiveThePoseInAMapsCoordinatesToo) {
  PlantedViews views = plant_views({});
  const Pose world_from_first{.translation = {500'000, 4'000'000, 30}};
  for (Sighting& sighting : views.sightings) {
    for (int axis = 0; axis < 3; ++axis) sighting.point[axis] += world_from_first.translation[axis];
  }
  const PoseFit fit = PoseEstimator(device()).absolute(views.sightings, kCamera);
  ASSERT_TRUE(fit);
  EXPECT_LT(rotation_error(fit.pose, views.second_from_first), 0.02);
  EXPECT_LT(shift_error(fit.pose * world_from_first, views.second_from_first), 0.003);
  EXPECT_GT(agreement(fit, views), 0.999);
  EXPECT_NEAR(fit.residual, 0.5 * std::sqrt(2), 0.05);
}

TEST_P(Poses, TheFundamentalMatrixHoldsForTheTrueMatchesEvenIfMostAreOnAPlane) {
  for (const double flat_share : {0.0, 0.93}) {
    const ViewRecipe recipe{
        .count = 800, .inlier_share = 0.7, .noise = 0.3, .flat_share = flat_share};
    const PoseFit fit = PoseEstimator(device()).fundamental(plant_views(recipe).matches);
    ASSERT_TRUE(fit) << flat_share;
    const std::array<double, 9>& f = fit.matrix;
    double sum = 0;
    for (const auto& [x1, y1, x2, y2] :
         plant_views({.count = 100, .inlier_share = 1, .noise = 0}).matches) {
      const std::array line{f[0] * x1 + f[1] * y1 + f[2], f[3] * x1 + f[4] * y1 + f[5],
                            f[6] * x1 + f[7] * y1 + f[8]};
      sum += std::abs(line[0] * x2 + line[1] * y2 + line[2]) / std::hypot(line[0], line[1]);
    }
    EXPECT_LT(sum / 100, 0.2) << flat_share;
  }
}

TEST_P(Poses, LensesAreHonoured) {
  for (const Distortion& lens : {Distortion{-0.28F, 0.07F, 2e-3F, -1e-3F},
                                 Distortion{0.4F, 0.1F, 0, 0, 0, 0.7F, 0.1F, 0.01F},
                                 Distortion{.k1 = -0.03F, .k2 = 0.01F, .fisheye = true}}) {
    const Camera camera{
        lens.fisheye ? 330.0F : 700.0F, lens.fisheye ? 335.0F : 710.0F, 500, 390, 1024, 768, lens};
    const PlantedViews views =
        plant_views({.count = 600, .inlier_share = 0.7, .noise = 0.2, .camera = camera});
    const PoseFit two_views = relative(views, camera);
    EXPECT_LT(direction_error(two_views.pose, views.second_from_first), 0.2);
    EXPECT_GT(agreement(two_views, views), 0.98);
    const PoseFit one_view = PoseEstimator(device()).absolute(views.sightings, camera);
    EXPECT_LT(shift_error(one_view.pose, views.second_from_first), 0.002);
  }
}

TEST_P(Poses, APureRotationGetsItsRotationAndNoTranslation) {
  for (const double noise : {0.0, 0.3, 1.0}) {
    for (const double inlier_share : {1.0, 0.5}) {
      const PlantedViews views =
          plant_views({.count = 500, .inlier_share = inlier_share, .noise = noise, .baseline = 0});
      const PoseFit fit = relative(views);
      EXPECT_FALSE(fit);
      EXPECT_EQ(fit.reason, FitReason::pure_rotation) << noise << ' ' << inlier_share;
      EXPECT_LT(rotation_error(fit.pose, views.second_from_first), 0.01 + noise / 20);
      EXPECT_EQ(fit.pose.translation, Pose{}.translation);
    }
  }
}

TEST_P(Poses, AStillCameraIsNotMovedBySomethingThatPasses) {
  PlantedViews views = plant_views({.count = 400, .inlier_share = 1});
  for (int row = 0; Correspondence<double> & match : views.matches) {
    match.x2 = match.x1 + (++row % 4 == 0 && match.x1 < 900 ? 10 + row % 7 : 0);
    match.y2 = match.y1;
  }
  const PoseFit fit = relative(views);
  EXPECT_EQ(fit.reason, FitReason::pure_rotation);
  EXPECT_LT(rotation_error(fit.pose, {}), 0.01);
}

TEST_P(Poses, AFlatSceneIsNamedAndALittleReliefIsEnough) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    ViewRecipe recipe{
        .count = 600, .inlier_share = 0.6, .noise = 0.2 * seed, .flat_share = 1, .seed = seed};
    const PlantedViews flat = plant_views(recipe);
    EXPECT_EQ(relative(flat).reason, FitReason::flat_scene) << seed;
    EXPECT_EQ(PoseEstimator(device()).fundamental(flat.matches).reason, FitReason::flat_scene)
        << seed;
    EXPECT_LT(rotation_error(PoseEstimator(device()).absolute(flat.sightings, kCamera).pose,
                             flat.second_from_first),
              0.2);

    recipe.flat_share = 0.9;
    const PlantedViews views = plant_views(recipe);
    const PoseFit fit = relative(views);
    ASSERT_TRUE(fit) << seed;
    EXPECT_LT(direction_error(fit.pose, views.second_from_first), 2) << seed;
  }
}

TEST_P(Poses, UnrelatedPointsGiveNoModel) {
  PoseEstimator estimator(device(), {.max_iterations = 3000});
  for (const int count : {7, 12, 50, 400}) {
    for (std::uint32_t seed = 0; seed < 5; ++seed) {
      PlantedViews views = plant_views({.count = count, .inlier_share = 0, .seed = seed});
      // Many matches may share a keypoint, which any epipole there would explain.
      for (int row = 0; seed == 0 && row < count / 4; ++row)
        std::tie(views.matches[row].x2, views.matches[row].y2) = std::pair(300, 200);
      EXPECT_EQ(estimator.relative(views.matches, kCamera, kCamera).inliers, 0)
          << count << ' ' << seed;
      EXPECT_FALSE(estimator.fundamental(views.matches)) << count << ' ' << seed;
      EXPECT_FALSE(estimator.absolute(views.sightings, kCamera)) << count << ' ' << seed;
    }
  }
}

TEST_P(Poses, AFewExactRowsAreEnoughAndTooFewAreNamed) {
  PoseEstimator estimator(device());
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    const PlantedViews views =
        plant_views({.count = 10, .inlier_share = 1, .noise = 0, .seed = seed});
    const std::span matches(views.matches);
    const std::span sightings(views.sightings);
    EXPECT_LT(shift_error(estimator.relative(matches.first(8), kCamera, kCamera).pose,
                          views.second_from_first),
              1e-3)
        << seed;
    EXPECT_LT(
        shift_error(estimator.absolute(sightings.first(4), kCamera).pose, views.second_from_first),
        1e-3)
        << seed;
    EXPECT_EQ(estimator.fundamental(matches).inliers, 10) << seed;
    EXPECT_EQ(estimator.relative(matches.first(5), kCamera, kCamera).reason,
              FitReason::too_few_matches);
    EXPECT_EQ(estimator.absolute(sightings.first(3), kCamera).reason, FitReason::too_few_matches);
  }
  EXPECT_EQ(estimator.fundamental({}).reason, FitReason::too_few_matches);
  EXPECT_EQ(estimator.absolute({}, kCamera).reason, FitReason::too_few_matches);
}

TEST_P(Poses, PointsOnALineAreDegenerateEvenAmongOutliers) {
  for (const int outliers : {0, 60}) {
    PlantedViews views = plant_views({.count = 100 + outliers, .inlier_share = 0});
    for (int row = 0; row < 100; ++row) {
      const Vec3 point{0.02F * row - 1, 0.01F * row - 0.3F, 4 + 0.03F * row};
      const Vec3 seen = views.second_from_first * point;
      const auto pixel = [](float along, float depth, float centre) {
        return kCamera.fx * along / depth + centre;
      };
      views.matches[row] = {pixel(point.x, point.z, kCamera.cx),
                            pixel(point.y, point.z, kCamera.cy), pixel(seen.x, seen.z, kCamera.cx),
                            pixel(seen.y, seen.z, kCamera.cy)};
      views.sightings[row] = {
          views.matches[row].x2, views.matches[row].y2, {point.x, point.y, point.z}};
    }
    PoseEstimator estimator(device(), {.max_iterations = 3000});
    EXPECT_EQ(estimator.relative(views.matches, kCamera, kCamera).reason, FitReason::degenerate)
        << outliers;
    EXPECT_EQ(estimator.fundamental(views.matches).reason, FitReason::degenerate) << outliers;
    EXPECT_EQ(estimator.absolute(views.sightings, kCamera).reason, FitReason::degenerate)
        << outliers;
  }
}

TEST_P(Poses, ASmallDistantMarkerIsAmbiguousAndANearOneIsNot) {
  for (const double distance : {0.4, 5.0}) {
    const Pose camera_from_marker{{0.8, 0, 0.6, 0, 1, 0, -0.6, 0, 0.8}, {0.02, 0.01, distance}};
    std::vector<Sighting> sightings;
    for (int corner = 0; corner < 9; ++corner) {
      const int row = corner / 3;
      const Vec3 point{0.05F * (corner % 3 - 1), 0.05F * (row - 1), 0};
      const Vec3 seen = camera_from_marker * point;
      sightings.push_back({kCamera.fx * seen.x / seen.z + kCamera.cx + 0.35 * std::sin(5 * corner),
                           kCamera.fy * seen.y / seen.z + kCamera.cy + 0.35 * std::cos(7 * corner),
                           {point.x, point.y, 0}});
    }
    const PoseFit fit = PoseEstimator(device()).absolute(sightings, kCamera);
    EXPECT_EQ(fit.reason, distance < 1 ? FitReason::none : FitReason::ambiguous);
    EXPECT_TRUE(!fit || rotation_error(fit.pose, camera_from_marker) < 0.5);
  }
}

TEST_P(Poses, RowsThatAreNotFiniteKeepTheOthersInLineInASetOfAnySize) {
  PlantedViews views = plant_views({.count = 20'001, .inlier_share = 0.6, .noise = 0.2});
  for (std::size_t row = 0; row < views.matches.size(); row += 7) {
    views.matches[row].y2 = row % 2 == 0 ? NAN : INFINITY;
    views.sightings[row].point[1] = row % 2 == 0 ? NAN : 1e300;
    views.is_planted[row] = 0;
  }
  EXPECT_GT(agreement(relative(views), views), 0.995);
  EXPECT_GT(agreement(PoseEstimator(device()).absolute(views.sightings, kCamera), views), 0.999);
}

TEST_P(Poses, ACallRepeatsItsBits) {
  const PlantedViews views = plant_views({.count = 500, .inlier_share = 0.5});
  PoseEstimator estimator(device());
  const PoseFit first = estimator.relative(views.matches, kCamera, kCamera);
  EXPECT_TRUE(estimator.absolute(views.sightings, kCamera));
  EXPECT_EQ(estimator.relative(views.matches, kCamera, kCamera).pose, first.pose);
}

TEST(PoseInput, BadOptionsAndCamerasAreNamed) {
  const Device cpu({.backend = Backend::cpu});
  EXPECT_THAT([&] { PoseEstimator(cpu, {.epipolar_threshold = 0}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("epipolar")));
  EXPECT_THROW(PoseEstimator(cpu, {.reprojection_threshold = NAN}), InvalidArgument);
  EXPECT_THROW(PoseEstimator(cpu, {.max_iterations = 0}), InvalidArgument);
  const PlantedViews views = plant_views({.count = 50});
  PoseEstimator estimator(cpu);
  EXPECT_THAT(
      [&] {
        (void)estimator.relative(views.matches, kCamera, {400, 400, 255, 191, 512, 384});
      },
      ThrowsMessage<InvalidArgument>(HasSubstr("another size")));
  EXPECT_THROW((void)estimator.absolute(views.sightings, {}), InvalidArgument);
}

TEST(PoseSolvers, FindTheTrueModelOfMostSamplesOnEveryInstructionSet) {
  constexpr int kSamples = 200;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const int kind :
         {detail::kEssentialModel, detail::kFundamentalModel, detail::kAbsoluteModel}) {
      int solved = 0;
      for (std::uint32_t seed = 0; seed < kSamples; ++seed) {
        const PlantedViews views =
            plant_views({.count = 30, .inlier_share = 1, .noise = 0, .seed = seed});
        detail::PoseProblem problem;
        if (kind == detail::kAbsoluteModel) {
          problem.assign(views.sightings, kCamera);
        } else {
          problem.assign(views.matches, kCamera, kCamera);
        }
        solved +=
            detail::best_of_samples({kind, problem.table.columns()}, 0, 1, 0).score > 28 ? 1 : 0;
      }
      // The stopping rule relies on this share.
      EXPECT_GE(solved, 0.75 * kSamples) << hwy::TargetName(target) << ' ' << kind;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(PoseSolvers, TheGradientIsThatOfTheSquaredErrors) {
  const PlantedViews views = plant_views({.count = 40, .inlier_share = 1, .noise = 20});
  detail::PoseProblem problem;
  problem.assign(views.matches, {800, 800, 511, 383}, {900, 900, 500, 380});
  const detail::PoseTask task{detail::kFundamentalModel, problem.table.columns()};
  const detail::PoseModel model{0.1, -0.5, 0.2, 0.6, 0.1, -0.4, -0.3, 0.5, 0.05};
  std::array<std::array<double, 9>, 7> directions{};
  for (int index = 0; index < 7; ++index)
    directions[index][index] = directions[index][8 - index % 2] = 1;
  const auto gradient = detail::linearize_pose(task, model, directions, {1e8F, 1e8F}).gradient;
  for (int index = 0; index < 7; ++index) {
    const auto cost = [&](double step) {
      detail::PoseModel moved = model;
      for (int entry = 0; entry < 9; ++entry) moved[entry] += step * directions[index][entry];
      std::vector<float> errors;
      detail::find_errors(task, moved, errors);
      return std::accumulate(errors.begin(), errors.begin() + 40, 0.0) / 2;
    };
    EXPECT_NEAR((cost(1e-3) - cost(-1e-3)) / 2e-3, gradient[index], 0.01 * cost(0)) << index;
  }
}

using TinyPoses = BackendTest;
SACCADE_TEST_ON_GPUS(TinyPoses);

TEST_P(TinyPoses, EachModelIsFound) {
  const PlantedViews views = plant_views({.count = 20, .inlier_share = 1, .noise = 0.05});
  PoseEstimator estimator(device(), {.max_iterations = 5});
  EXPECT_EQ(estimator.relative(views.matches, kCamera, kCamera).inliers, 20);
  EXPECT_EQ(estimator.fundamental(views.matches).inliers, 20);
  EXPECT_EQ(estimator.absolute(views.sightings, kCamera).inliers, 20);
}

}  // namespace
}  // namespace saccade::test
