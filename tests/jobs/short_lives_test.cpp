// The jobs whose own tests do not make and destroy them by the thousand.
#include "saccade/saccade.hpp"
#include "support/backends.hpp"
#include "support/lives.hpp"

namespace saccade::test {
namespace {

using ShortLives = BackendTest;
SACCADE_TEST_ON_ALL(ShortLives);

TEST_P(ShortLives, OfSurfLeaveNothingBehind) {
  const Image<std::uint8_t> black(40, 40);
  expect_lives_leave_nothing(device(),
                             [&] { ASSERT_TRUE(Surf(device()).detect(black.view()).empty()); });
}

TEST_P(ShortLives, OfAMatcherLeaveNothingBehind) {
  const std::array<float, 64> zeros{};
  expect_lives_leave_nothing(device(), [&] {
    for (const Metric metric : {Metric::hamming, Metric::l2}) {
      const DescriptorView rows{.data = zeros.data(), .count = 2, .length = 32, .metric = metric};
      ASSERT_EQ(Matcher(device()).match(rows, rows).size(), 2U);
    }
  });
}

TEST_P(ShortLives, OfAnEstimatorLeaveNothingBehind) {
  const std::vector<Correspondence<float>> one_point(8);
  expect_lives_leave_nothing(device(), [&] {
    HomographyEstimator estimator(device(), {.max_iterations = 1});
    ASSERT_FALSE(estimator.estimate(one_point));
  });
}

TEST_P(ShortLives, OfANeedleMapLeaveNothingBehind) {
  const Image<FlowVector> still(32, 32);
  expect_lives_leave_nothing(
      device(), [&] { ASSERT_EQ(NeedleMap(device()).compute(still.view()).columns(), 2); });
}

TEST_P(ShortLives, OfARegistrationLeaveNothingBehind) {
  const Image<std::uint8_t> black(64, 64);
  expect_lives_leave_nothing(device(), [&] {
    Registration registration(device(), {.max_features = 50, .tilted_views = false});
    ASSERT_FALSE(registration.align(black.view(), black.view()));
  });
}

}  // namespace
}  // namespace saccade::test
