#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "robust/fit_params.hpp"
#include "robust/gpu_homography.hpp"
#include "runtime/device_context.hpp"
#include "saccade/homography.hpp"
#include "scene/planted_matches.hpp"
#include "support/backends.hpp"

namespace saccade {
namespace {

using scene::corner_error;
using scene::Matrix3;
using scene::plant_matches;
using scene::transform;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Pairs = std::vector<Correspondence<float>>;

constexpr std::array kMethods{FitMethod::automatic, FitMethod::ransac, FitMethod::lmeds};
constexpr std::array kModels{MotionModel::homography, MotionModel::affine, MotionModel::similarity,
                             MotionModel::translation};
constexpr Matrix3 kShift{1, 0, 10, 0, 1, 5, 0, 0, 1};
constexpr Matrix3 kTilt{0.9, 0.1, 20, -0.15, 1.1, 40, 2e-4, -1e-4, 1};

template <class Real = float>
std::vector<Correspondence<Real>> random_pairs(int count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<Real> x(0, 640);
  std::uniform_real_distribution<Real> y(0, 480);
  std::vector<Correspondence<Real>> pairs(count);
  for (auto& pair : pairs) pair = {x(random), y(random), x(random), y(random)};
  return pairs;
}

/// Makes the first `count` pairs exact inliers of the map.
template <class Real>
std::vector<Correspondence<Real>> with_inliers(const Matrix3& map, std::size_t count,
                                               std::vector<Correspondence<Real>> pairs) {
  for (auto& pair : std::span(pairs).first(count)) {
    const auto [x, y] = transform(map, pair.x1, pair.y1);
    pair.x2 = static_cast<Real>(x);
    pair.y2 = static_cast<Real>(y);
  }
  return pairs;
}

template <class Real>
double error_of(const HomographyFit& fit, const Correspondence<Real>& pair) {
  const auto [x, y] = transform(fit.homography(), pair.x1, pair.y1);
  return std::hypot(x - pair.x2, y - pair.y2);
}

template <class Real>
double worst_error(const HomographyFit& fit, const std::vector<Correspondence<Real>>& pairs) {
  if (!fit) return std::numeric_limits<double>::infinity();
  double worst = 0;
  for (const auto& pair : pairs) worst = std::max(worst, error_of(fit, pair));
  return worst;
}

void expect_mask_of_matrix(const HomographyFit& fit, const Pairs& pairs) {
  std::vector<std::uint8_t> mask;
  double squares = 0;
  for (const auto& pair : pairs) {
    mask.push_back(error_of(fit, pair) < fit.threshold() ? 1 : 0);
    if (mask.back() != 0) squares += std::pow(error_of(fit, pair), 2);
  }
  EXPECT_TRUE(std::ranges::equal(fit.mask(), mask));
  EXPECT_EQ(fit.inliers(), std::ranges::count(mask, 1));
  EXPECT_NEAR(fit.residual(), std::sqrt(squares / fit.inliers()), 1e-9);
}

void expect_no_model(const HomographyFit& fit, FitReason reason) {
  EXPECT_EQ(to_string(fit.status()), "no model");
  EXPECT_EQ(to_string(fit.reason()), to_string(reason));
  EXPECT_EQ(fit.inliers(), 0);
  EXPECT_EQ(fit.homography(), Matrix3{});
  EXPECT_EQ(std::ranges::count(fit.mask(), 0), std::ssize(fit.mask()));
}

void expect_same(const HomographyFit& one, const HomographyFit& other) {
  EXPECT_EQ(one.status(), other.status());
  EXPECT_EQ(one.iterations(), other.iterations());
  EXPECT_EQ(one.homography(), other.homography());
  EXPECT_TRUE(std::ranges::equal(one.mask(), other.mask()));
}

class Homography : public test::BackendTest {
 protected:
  template <class Real>
  HomographyFit fit(const std::vector<Correspondence<Real>>& pairs,
                    const HomographyOptions& options = {}, std::span<const float> distances = {}) {
    return HomographyEstimator(device(), options).estimate(pairs, distances);
  }
};
SACCADE_TEST_ON_ALL(Homography);

TEST_P(Homography, IsAsAccurateAsIfTheOutliersWereKnown) {
  double error = 0;
  double error_without_outliers = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const auto planted = plant_matches({.seed = seed});
    Pairs clean;
    for (std::size_t index = 0; index < planted.matches.size(); ++index) {
      if (planted.is_planted[index] != 0) clean.push_back(planted.matches[index]);
    }
    const HomographyFit found = fit(planted.matches);
    expect_mask_of_matrix(found, planted.matches);
    error += corner_error(found.homography(), planted.truth) / 8;
    error_without_outliers += corner_error(fit(clean).homography(), planted.truth) / 8;
  }
  EXPECT_LT(error, 0.3);
  EXPECT_LT(error, 1.03 * error_without_outliers);
}

TEST_P(Homography, SucceedsWithOneInlierInTen) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const auto planted = plant_matches({.count = 600, .inlier_share = 0.1, .seed = seed});
    EXPECT_LT(corner_error(fit(planted.matches).homography(), planted.truth), 2) << seed;
  }
}

TEST_P(Homography, FitsEachModelByEachMethod) {
  for (const MotionModel model : kModels) {
    for (const FitMethod method : kMethods) {
      SCOPED_TRACE(testing::Message() << to_string(model) << " by " << to_string(method));
      const auto planted =
          plant_matches({.count = 300, .inlier_share = 0.6, .noise = 0.3, .model = model});
      const HomographyFit found = fit(planted.matches, {.model = model, .method = method});
      const Matrix3& h = found.homography();
      EXPECT_LT(corner_error(h, planted.truth), 0.25);
      EXPECT_TRUE(std::ranges::equal(found.mask(), planted.is_planted));
      EXPECT_EQ(h[8], 1);
      EXPECT_EQ(h[6] == 0 && h[7] == 0, model != MotionModel::homography);
      EXPECT_EQ(h[0] == h[4] && h[1] == -h[3], model >= MotionModel::similarity);
      EXPECT_EQ(h[0] == 1 && h[1] == 0, model == MotionModel::translation);
    }
  }
}

TEST_P(Homography, KeepsASmallClusterAtAnyLooserThreshold) {
  for (const int outliers : {2, 60}) {
    Pairs pairs = random_pairs(30 + outliers);
    std::mt19937 random(outliers);
    std::normal_distribution<float> noise(0, 0.7F);
    for (auto& pair : std::span(pairs).first(30)) {
      pair = {pair.x1 / 7, pair.y1 / 5, 200 + pair.x1 / 13 + noise(random),
              90 + pair.y1 / 9 + noise(random)};
    }
    for (const float threshold : {3.0F, 5.0F, 10.0F, 20.0F}) {
      const HomographyFit found = fit(pairs, {.threshold = threshold, .max_iterations = 8000});
      EXPECT_GE(found.inliers(), 29) << outliers << " outliers, " << threshold << " pixels";
      EXPECT_EQ(found.threshold(), threshold);
    }
  }
  for (unsigned seed = 0; seed < 8; ++seed) {
    EXPECT_FALSE(fit(random_pairs(80, seed), {.threshold = 20, .max_iterations = 2000}));
  }
}

TEST_P(Homography, TakesOneMatchForATranslationAndNoChanceOnes) {
  const HomographyOptions options{.model = MotionModel::translation};
  EXPECT_EQ(fit(Pairs{{3, 4, 13, 9}}, options).homography(), kShift);
  EXPECT_EQ(fit(with_inliers(kShift, 6, random_pairs(100)), options).inliers(), 6);
  for (unsigned seed = 0; seed < 8; ++seed) EXPECT_FALSE(fit(random_pairs(200, seed), options));
}

TEST_P(Homography, LmedsFindsItsOwnThreshold) {
  const auto planted = plant_matches({.count = 400, .inlier_share = 0.8, .noise = 4});
  const HomographyFit found = fit(planted.matches, {.method = FitMethod::lmeds});
  EXPECT_NEAR(found.threshold(), 24, 6);
  EXPECT_NEAR(found.inliers(), 320, 2);
  expect_mask_of_matrix(found, planted.matches);
}

TEST_P(Homography, RansacPrefersMoreInliersAndMsacCloserOnes) {
  Pairs pairs = with_inliers(kShift, 54, random_pairs(114));
  std::ranges::reverse(pairs);
  pairs = with_inliers(kTilt, 60, pairs);
  for (int index = 0; index < 60; ++index) pairs[index].x2 += index % 2 == 0 ? 1.5F : -1.5F;
  EXPECT_EQ(fit(pairs, {.method = FitMethod::ransac}).inliers(), 60);
  EXPECT_EQ(fit(pairs).inliers(), 54);
}

TEST_P(Homography, ASecondMotionJustBeyondTheThresholdDoesNotPullTheFit) {
  auto planted = plant_matches({.count = 600, .inlier_share = 0.9, .noise = 0.5});
  for (auto& match : std::span(planted.matches).first(200)) match.x2 += 6;
  EXPECT_LT(corner_error(fit(planted.matches).homography(), planted.truth), 0.3);
}

TEST_P(Homography, DistancesGuideProsacSampling) {
  const auto planted = plant_matches({.count = 1000, .inlier_share = 0.03});
  std::vector<float> distances;
  for (const std::uint8_t is_planted : planted.is_planted) {
    const auto spread = static_cast<float>(distances.size() % 20);
    distances.push_back(is_planted != 0 ? spread : spread == 0 ? std::nanf("") : 15 + spread);
  }
  EXPECT_EQ(fit(planted.matches, {.max_iterations = 500}).status(), FitStatus::out_of_iterations);
  EXPECT_NEAR(fit(planted.matches, {.max_iterations = 500}, distances).inliers(), 30, 2);
}

TEST_P(Homography, MisleadingDistancesDoNoHarm) {
  const auto planted = plant_matches({.count = 400});
  const std::vector<float> distances(planted.is_planted.begin(), planted.is_planted.end());
  EXPECT_LT(corner_error(fit(planted.matches, {}, distances).homography(), planted.truth), 1);
}

TEST_P(Homography, RandomPairsHaveNoModel) {
  for (const MotionModel model : kModels) {
    for (const FitMethod method : kMethods) {
      SCOPED_TRACE(testing::Message() << to_string(model) << " by " << to_string(method));
      expect_no_model(fit(random_pairs(200), {.model = model, .method = method}),
                      FitReason::chance_support);
    }
  }
}

TEST_P(Homography, ClustersOfRepeatedPairsHaveNoModel) {
  // Each pair is repeated with jitter, as a keypoint is on several levels of a pyramid.
  Pairs pairs;
  const Pairs jitters = random_pairs(200, 2);
  for (const auto& pair : random_pairs(40)) {
    for (int level = 0; level < 5; ++level) {
      const auto& by = jitters[pairs.size()];
      pairs.push_back({pair.x1 + by.x1 / 300, pair.y1 + by.y1 / 300, pair.x2 + by.x2 / 300,
                       pair.y2 + by.y2 / 300});
    }
  }
  EXPECT_EQ(fit(pairs).status(), FitStatus::no_model);
}

TEST_P(Homography, TooFewIterationsAreNotNoModel) {
  const HomographyFit found = fit(random_pairs(200), {.max_iterations = 1000});
  EXPECT_EQ(to_string(found.status()), "out of iterations");
  EXPECT_EQ(found.iterations(), 1000);
  EXPECT_FALSE(found);
}

TEST_P(Homography, TooFewMatchesHaveNoModel) {
  for (const int count : {0, 1, 3}) {
    expect_no_model(fit(random_pairs(count)), FitReason::too_few_matches);
  }
  Pairs pairs = random_pairs(4);
  pairs[2].y2 = std::numeric_limits<float>::infinity();
  expect_no_model(fit(pairs), FitReason::too_few_matches);
}

TEST_P(Homography, PointsOnALineHaveNoModel) {
  const auto line = [](int count, float noise) {
    Pairs pairs = random_pairs(count);
    for (auto& pair : pairs) {
      pair = {pair.x1, 0.5F * pair.x1 + noise * pair.y1 / 480, pair.x1 + 10,
              0.5F * pair.x1 + 5 + noise * pair.y2 / 480};
    }
    return pairs;
  };
  const auto with_stray = [](Pairs pairs) {
    pairs.push_back({100, 400, 110, 405});
    return pairs;
  };
  for (const FitMethod method : kMethods) {
    for (const Pairs& pairs : {line(10, 0), line(30, 1), with_stray(line(3, 0)),
                               with_stray(line(20, 1)), Pairs(10, {1, 2, 3, 4})}) {
      SCOPED_TRACE(testing::Message() << pairs.size() << " by " << to_string(method));
      expect_no_model(fit(pairs, {.method = method}), FitReason::degenerate);
    }
  }
  expect_no_model(fit(line(10, 0), {.model = MotionModel::affine}), FitReason::degenerate);
  EXPECT_EQ(fit(line(10, 0), {.model = MotionModel::similarity}).inliers(), 10);
}

TEST_P(Homography, FewExactMatchesAreEnough) {
  const Pairs corners{{0, 0}, {640, 0}, {640, 480}, {0, 480}, {200, 300}, {450, 100}};
  for (const FitMethod method : kMethods) {
    for (const int count : {4, 5, 6}) {
      const Pairs pairs =
          with_inliers(kTilt, count, Pairs(corners.begin(), corners.begin() + count));
      const HomographyFit found = fit(pairs, {.method = method});
      EXPECT_EQ(found.inliers(), count) << to_string(method);
      EXPECT_LT(worst_error(found, pairs), 0.001);
    }
  }
  const Pairs two{{0, 0, 5, 5}, {10, 0, 5, 25}};
  EXPECT_LT(worst_error(fit(two, {.model = MotionModel::similarity}), two), 0.001);
}

TEST_P(Homography, AMirrorIsValidButAFoldIsNot) {
  EXPECT_EQ(fit(with_inliers({-1, 0, 640, 0, 1, 0, 0, 0, 1}, 20, random_pairs(30))).inliers(), 20);
  const Pairs bow_tie{{0, 0, 0, 0}, {100, 0, 100, 0}, {100, 100, 0, 100}, {0, 100, 100, 100}};
  expect_no_model(fit(bow_tie), FitReason::degenerate);
}

TEST_P(Homography, ManyMatchesToOnePointAreOutliers) {
  for (const float jitter : {0.0F, 2.0F}) {
    Pairs pairs = with_inliers(kShift, 13, random_pairs(40));
    for (auto& pair : std::span(pairs).subspan(13)) {
      pair.x2 = 300 + jitter * pair.x2 / 640;
      pair.y2 = 200 + jitter * pair.y2 / 480;
    }
    for (const FitMethod method : {FitMethod::automatic, FitMethod::ransac}) {
      const HomographyFit found = fit(pairs, {.method = method});
      EXPECT_EQ(found.inliers(), 13);
      EXPECT_LT(corner_error(found.homography(), kShift), 0.01);
      expect_mask_of_matrix(found, pairs);
    }
  }
}

TEST_P(Homography, TheLastEntryMayBeZero) {
  const auto pairs =
      with_inliers({1, 0, 50, 0, 1, 20, 0.002, 0.001, 0}, 30, random_pairs<double>(30));
  const HomographyFit found = fit(pairs);
  EXPECT_LT(worst_error(found, pairs), 1e-7);
  EXPECT_NEAR(found.homography()[8], 0, 1e-10);
  EXPECT_NEAR(std::abs(found.homography()[2]), 50 / std::hypot(50, 20, std::sqrt(2)), 1e-6);
}

TEST_P(Homography, TurnsByExactlyARightAngle) {
  const Pairs pairs = with_inliers({0, -1, 480, 1, 0, 0, 0, 0, 1}, 20, random_pairs(20));
  for (const MotionModel model : kModels) {
    if (model == MotionModel::translation) continue;
    for (const FitMethod method : kMethods) {
      const HomographyFit found = fit(pairs, {.model = model, .method = method});
      EXPECT_LT(worst_error(found, pairs), 0.001);
      EXPECT_EQ(found.inliers(), 20);
    }
  }
}

TEST_P(Homography, ASeedRepeatsAndSeedsDiffer) {
  const auto planted = plant_matches({.count = 100, .inlier_share = 0.85});
  std::set<Matrix3> results;
  for (std::uint32_t seed = 0; seed < 10; ++seed) {
    const HomographyOptions options{.max_iterations = 1, .seed = seed};
    const HomographyFit found = fit(planted.matches, options);
    EXPECT_EQ(found.iterations(), 1);
    EXPECT_NE(found.status(), FitStatus::no_model);
    expect_same(found, fit(planted.matches, options));
    results.insert(found.homography());
  }
  EXPECT_GT(results.size(), 2U);
}

TEST_P(Homography, DoublesKeepTheirPrecisionFarFromTheOrigin) {
  for (const double offset : {0.0, 1e6, 1e9}) {
    // Far out, a matrix of doubles itself cannot hold much perspective.
    const Matrix3 map = offset < 1e7 ? kTilt : Matrix3{0.9, 0.1, 20, -0.15, 1.1, 40, 0, 0, 1};
    auto pairs = with_inliers(map, 40, random_pairs<double>(60));
    for (auto& pair : pairs) {
      pair = {pair.x1 + offset, pair.y1 - offset, pair.x2 + 2 * offset, pair.y2 + offset};
    }
    const HomographyFit found = fit(pairs);
    EXPECT_EQ(found.inliers(), 40) << offset;
    EXPECT_LT(found.residual(), 1e-9 + offset * 1e-12) << offset;
  }
}

TEST_P(Homography, CoordinatesMayBeFarSmallerThanTheThreshold) {
  Pairs pairs = with_inliers(kTilt, 12, random_pairs(12));
  for (auto& pair : pairs) pair = {pair.x1 / 640, pair.y1 / 640, pair.x2 / 640, pair.y2 / 640};
  EXPECT_LT(worst_error(fit(pairs), pairs), 1e-5);
}

TEST_P(Homography, RowsThatAreNotFiniteOrWildAreOutliers) {
  for (const float bad : {std::nanf(""), std::numeric_limits<float>::infinity(), -3e38F, 1e12F}) {
    for (const FitMethod method : kMethods) {
      Pairs pairs = with_inliers(kTilt, 30, random_pairs(30));
      pairs[0] = {bad, bad, bad, bad};
      pairs[8].y2 = bad;
      const HomographyFit found = fit(pairs, {.method = method});
      EXPECT_EQ(found.inliers(), 28) << bad;
      EXPECT_EQ(found.mask()[0] + found.mask()[8], 0);
      EXPECT_LT(corner_error(found.homography(), kTilt), 0.01);
    }
  }
}

TEST_P(Homography, TheFinalFitUsesMatchesBeyondTheSubset) {
  const auto planted = plant_matches({.count = 200'000, .inlier_share = 0.5});
  const HomographyFit found = fit(planted.matches, {.max_iterations = 500});
  EXPECT_LT(corner_error(found.homography(), planted.truth), 0.03);
  expect_mask_of_matrix(found, planted.matches);
}

TEST_P(Homography, ABatchGivesWhatSingleCallsGive) {
  const std::vector<Pairs> inputs{plant_matches({.count = 500}).matches,
                                  {},
                                  plant_matches({.count = 201, .inlier_share = 0.15}).matches,
                                  random_pairs(30),
                                  with_inliers(kTilt, 9, random_pairs(9))};
  const std::vector<float> distances(500, 1.0F);
  std::vector<FitProblem<float>> problems;
  problems.reserve(inputs.size());
  for (const Pairs& pairs : inputs) problems.push_back({pairs});
  problems[0].distances = distances;

  HomographyEstimator estimator(device());
  const std::vector<HomographyFit> fits = estimator.estimate_batch(problems);
  ASSERT_EQ(fits.size(), inputs.size());
  EXPECT_TRUE(fits[0] && fits[2] && fits[4]);
  for (std::size_t index = 0; index < fits.size(); ++index) {
    expect_same(fits[index], estimator.estimate(inputs[index], problems[index].distances));
    expect_same(fits[index], fit(inputs[index], {}, problems[index].distances));
  }
  EXPECT_TRUE(estimator.estimate_batch(std::span<const FitProblem<double>>()).empty());
}

TEST_P(Homography, ABatchMayBeLongerThanASlice) {
  const Pairs pairs = with_inliers(kTilt, 9, random_pairs(9));
  std::vector<FitProblem<float>> problems(1030);
  problems[1].matches = problems[1029].matches = pairs;
  const auto fits = HomographyEstimator(device(), {.max_iterations = 64}).estimate_batch(problems);
  EXPECT_EQ(fits[1029].inliers(), 9);
  expect_same(fits[1], fits[1029]);
  expect_no_model(fits[1024], FitReason::too_few_matches);
}

TEST_P(Homography, RefusesBadOptionsAndInput) {
  const Pairs pairs = random_pairs(10);
  for (const float threshold : {0.0F, -1.0F, std::nanf("")}) {
    EXPECT_THAT([&] { fit(pairs, {.threshold = threshold}); },
                ThrowsMessage<InvalidArgument>(HasSubstr("threshold")));
  }
  EXPECT_THROW(fit(pairs, {.max_iterations = 0}), InvalidArgument);
  EXPECT_THROW(fit(pairs, {.max_iterations = 100'000'001}), LimitExceeded);
  EXPECT_THAT([&] { fit(pairs, {}, std::vector<float>(9)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("9 distances for 10 matches")));
  EXPECT_THAT([&] { fit(Pairs((1 << 22) + 1)); },
              ThrowsMessage<LimitExceeded>(HasSubstr("4194304")));
}

class HomographyOnGpus : public test::BackendTest {};
SACCADE_TEST_ON_GPUS(HomographyOnGpus);

TEST_P(HomographyOnGpus, TheSteadyStateHasOneWaitAndNoAllocation) {
  HomographyEstimator estimator(device());
  const Pairs pairs = plant_matches({.count = 500}).matches;
  const HomographyFit first = estimator.estimate(pairs);
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  expect_same(estimator.estimate(pairs), first);
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 1);
}

TEST_P(HomographyOnGpus, ReadsItsCountFromTheDeviceAndGoesOnWhenAsked) {
  const auto planted = plant_matches({.count = 300, .inlier_share = 0.15});
  std::vector<detail::PointPair> pairs(1000, {1, 2, 3, 4});
  std::ranges::transform(planted.matches, pairs.begin(), [](const auto& match) {
    return detail::PointPair{match.x1, match.y1, match.x2, match.y2};
  });
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  detail::Buffer<detail::PointPair> matches(stream);
  const detail::Buffer<float> distances(stream);
  detail::Buffer<int> count(stream);
  matches.write(pairs);
  count.write(std::array{300});

  detail::GpuHomography fitter(stream);
  detail::Plan plan(stream);
  fitter.record_fit(plan, matches, distances, count);
  fitter.record_download(plan);
  fitter.prepare(std::array{detail::make_fit_params({}, {1000, 1000}, false)}, pairs.size());
  plan.run();
  ASSERT_TRUE(fitter.prepare_next_round());
  plan.run();
  EXPECT_FALSE(fitter.prepare_next_round());

  const detail::FitReport report = fitter.report_buffer().read(1)[0];
  Matrix3 matrix{};
  std::ranges::copy(std::bit_cast<std::array<float, 9>>(report.map), matrix.begin());
  EXPECT_EQ(report.status, detail::kFitFound);
  EXPECT_NEAR(report.inliers, 45, 2);
  EXPECT_LT(corner_error(matrix, planted.truth), 2);
}

class TinyHomography : public Homography {};
SACCADE_TEST_ON_ALL(TinyHomography);

TEST_P(TinyHomography, RunsEveryKernel) {
  const Pairs pairs = with_inliers(kTilt, 10, random_pairs(12));
  const std::vector<float> distances(12, 1.0F);
  // LMedS takes the search's longest path.
  EXPECT_EQ(fit(pairs, {.method = FitMethod::lmeds, .max_iterations = 8}, distances).inliers(), 10);
}

}  // namespace
}  // namespace saccade
