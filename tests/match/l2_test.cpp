// The L2 search screens rounded copies. These are the inputs on which rounding could lose a match.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <functional>

#include "match/gpu_matcher.hpp"
#include "match/reference.hpp"
#include "runtime/device_context.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;

using L2Matching = BackendTest;
using GpuL2Matching = BackendTest;
using CudaL2Matching = BackendTest;
SACCADE_TEST_ON_ALL(L2Matching);
SACCADE_TEST_ON_GPUS(GpuL2Matching);
SACCADE_TEST_ON(CudaL2Matching, Backend::cuda);

/// Gives a value from a standard normal draw, its row and its place in the row.
using Shape = std::function<float(float draw, int row, int index)>;

DescriptorSet shaped_set(int count, int length, unsigned seed, const Shape& shape) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  DescriptorSet set{Metric::l2, length};
  for (int row = 0; row < count; ++row) {
    for (int index = 0; index < length; ++index) {
      set.floats.push_back(shape(normal(random), row, index));
    }
  }
  return set;
}

DescriptorSet with_signs(DescriptorSet set, unsigned seed) {
  constexpr std::int8_t kSigns[]{-1, 1, -1, 1, 0, -128, 127};
  std::mt19937 random(seed);
  set.signs.resize(set.count());
  std::ranges::generate(set.signs, [&] { return kSigns[random() % std::size(kSigns)]; });
  return set;
}

/// Only rows that sums of floats cannot tell apart may change places.
void expect_nearest(Matcher& matcher, const DescriptorSet& queries, const DescriptorSet& train,
                    int every = 1) {
  const Matches matches = matcher.match(queries.view(), train.view());
  ASSERT_EQ(matches.size(), queries.count());
  for (int query = 0; query < queries.count(); query += every) {
    const Match& found = matches[query];
    const Match truth = two_nearest(queries, query, train);
    ASSERT_GE(std::min(found.train, found.second_train), 0) << query;
    ASSERT_NE(found.train, found.second_train);
    for (const auto& [row, distance, expected] :
         {std::tuple{found.train, found.distance, truth.distance},
          {found.second_train, found.second_distance, truth.second_distance}}) {
      ASSERT_NEAR(distance, expected, 2e-6 * expected) << query;
      ASSERT_NEAR(distance_between(queries, query, train, row), expected, 2e-6 * expected) << query;
    }
  }
}

void expect_nearest_on_hard_inputs(const Device& device) {
  const auto hashed = [](int a, int b) { return std::sin(static_cast<float>(131 * a + 17 * b)); };
  const std::vector<std::pair<const char*, Shape>> shapes{
      {"plain", [](float draw, int, int) { return draw; }},
      {"huge", [](float draw, int, int) { return 1e17F * draw; }},
      {"tiny", [](float draw, int, int) { return 1e-15F * draw; }},
      {"rows of many sizes",
       [](float draw, int row, int) { return std::ldexp(draw, row % 61 - 30); }},
      {"values of many sizes", [](float draw, int, int index) { return std::ldexp(draw, -index); }},
      {"clusters tighter than the rounding",
       [&](float draw, int row, int index) { return hashed(row % 29, index) + 1e-4F * draw; }},
      {"clusters as tight as the rounding",
       [&](float draw, int row, int index) { return hashed(row % 97, index) + 1e-3F * draw; }},
      {"a few rows beyond the clamp",
       [](float draw, int row, int) { return row % 37 == 5 ? 1e6F + 1e3F * draw : draw; }},
      {"mostly zero rows",
       [](float draw, int row, int) { return row % 5 == 3 ? 1e7F * draw : 0; }}};
  Matcher matcher(device);
  for (const int length : {3, 64, 128, 136}) {
    for (const auto& [name, shape] : shapes) {
      SCOPED_TRACE(fmt::format("{}, length {}", name, length));
      expect_nearest(matcher, shaped_set(70, length, 1, shape), shaped_set(611, length, 2, shape));
    }
  }
}

TEST_P(L2Matching, FindsTheNearestOnHardInputs) { expect_nearest_on_hard_inputs(device()); }

TEST(CpuL2Matching, EveryInstructionSetFindsTheNearestOnHardInputs) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    expect_nearest_on_hard_inputs(Device({.backend = Backend::cpu}));
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(L2Matching, DuplicatesAndUnderflowsTieAndTheLowerRowsWin) {
  for (const float size : {0.0F, 1e-30F}) {
    const DescriptorSet set =
        shaped_set(300, 64, 1, [&](float draw, int, int) { return size * draw; });
    const Matches matches = Matcher(device()).match(set.view(), set.view());
    ASSERT_EQ(matches.size(), 300);
    for (const Match& match : matches) ASSERT_EQ(match, (Match{match.query, 0, 0, 1, 0}));
  }
}

TEST_P(L2Matching, RowsNearTheLargestFloatMatchOnlyTheirDuplicates) {
  const DescriptorSet set{Metric::l2, 2, {}, {3e38F, -3e38F, -3e38F, 3e38F, 1, 1}};
  EXPECT_THAT(Matcher(device()).match(set.view(), set.view()).pairs(),
              ElementsAre(Match{0, 0, 0, -1, kInfinity}, Match{1, 1, 0, -1, kInfinity},
                          Match{2, 2, 0, -1, kInfinity}));
}

TEST_P(L2Matching, RowsOfOppositeSignsAreNeverCompared) {
  DescriptorSet queries{Metric::l2, 1, {}, {0, 0, 0}, {-1, 0, 1}};
  DescriptorSet train{Metric::l2, 1, {}, {1, 2, 4, 8}, {1, 1, -1, 0}};
  Matcher matcher(device());
  const auto match = [&] {
    const Matches matches = matcher.match(queries.view(), train.view());
    return std::vector(matches.begin(), matches.end());
  };
  EXPECT_THAT(match(),
              ElementsAre(Match{0, 2, 4, 3, 8}, Match{1, 0, 1, 1, 2}, Match{2, 0, 1, 1, 2}));
  train.signs = {1, 1, 1, 1};
  EXPECT_THAT(match(), ElementsAre(Match{1, 0, 1, 1, 2}, Match{2, 0, 1, 1, 2}));
  train.signs.clear();
  EXPECT_THAT(match(),
              ElementsAre(Match{0, 0, 1, 1, 2}, Match{1, 0, 1, 1, 2}, Match{2, 0, 1, 1, 2}));
}

TEST_P(L2Matching, SignedSetsAgreeWithTheReferenceFromBothSides) {
  const MatcherOptions options{.ratio = 0.797F, .mutual = true};
  Matcher matcher(device(), options);
  for (const int length : {64, 128, 200}) {
    const DescriptorSet queries = with_signs(clustered_set(Metric::l2, 270, length, 1), 3);
    const DescriptorSet train = with_signs(clustered_set(Metric::l2, 333, length, 2), 4);
    expect_same(matcher.match(queries.view(), train.view()).pairs(),
                reference_matches(queries, train, options));
  }
}

TEST_P(L2Matching, FindsQueriesAtBothEndsOfALongSet) {
  const DescriptorSet train = shaped_set(40'000, 8, 1, [](float draw, int, int) { return draw; });
  DescriptorSet queries{Metric::l2, 8, {}, {train.floats.end() - 8, train.floats.end()}};
  queries.floats.insert(queries.floats.end(), train.floats.begin(), train.floats.begin() + 8);
  expect_same(Matcher(device(), {.mutual = true}).match(queries.view(), train.view()).pairs(),
              {two_nearest(queries, 0, train), two_nearest(queries, 1, train)});
}

TEST_P(GpuL2Matching, AnyNumberOfRoundsAgreesWithTheReference) {
  const DescriptorSet queries = with_signs(clustered_set(Metric::l2, 150, 64, 1), 3);
  const DescriptorSet train = with_signs(clustered_set(Metric::l2, 400, 64, 2), 4);
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  detail::DescriptorUpload query_upload(stream);
  detail::DescriptorUpload train_upload(stream);
  detail::GpuMatcher matcher(stream);
  detail::Plan plan(stream);
  matcher.record_match(plan, Metric::l2, 8, query_upload.record_upload(plan, queries.view()),
                       train_upload.record_upload(plan, train.view()), GetParam() == Backend::cuda);
  for (const int rounds : {2, 7}) {
    for (int round = 0; round < rounds; ++round) {
      matcher.prepare(query_upload.set(queries.view()), train_upload.set(train.view()), {1000, 1},
                      round, rounds);
      plan.run();
    }
    std::vector<Match> found(matcher.count().read(1)[0]);
    matcher.matches().read_into(std::span(found));
    expect_same(found, reference_matches(queries, train, {.mutual = true}));
  }
}

TEST_P(GpuL2Matching, TheSteadyStateIsOneWaitAndNoAllocation) {
  const DescriptorSet set = with_signs(clustered_set(Metric::l2, 100, 64, 1), 2);
  Matcher matcher(device(), {.mutual = true});
  for (int call = 0; call < 3; ++call) EXPECT_FALSE(matcher.match(set.view(), set.view()).empty());
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  EXPECT_FALSE(matcher.match(set.view(), set.view()).empty());
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 1);
}

// The slices are as long as a key can index, and there are several rounds.
TEST_P(CudaL2Matching, LargeSetsInDeviceMemoryAgreeWithTheReference) {
  const Shape shape = [](float draw, int, int index) {
    return draw / static_cast<float>(1 + index);
  };
  const DescriptorSet queries = with_signs(shaped_set(70'000, 64, 1, shape), 3);
  const DescriptorSet train = with_signs(shaped_set(20'000, 64, 2, shape), 4);
  Matcher matcher(device());
  expect_nearest(matcher, queries, train, 499);

  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  detail::Buffer<float> rows(stream);
  detail::Buffer<std::int8_t> signs(stream);
  rows.write(train.floats);
  signs.write(train.signs);
  DescriptorView resident = train.view();
  resident.data = rows.storage()->memory.get();
  resident.signs = static_cast<const std::int8_t*>(signs.storage()->memory.get());
  resident.memory = Memory::cuda;
  EXPECT_TRUE(std::ranges::equal(matcher.match(queries.view(), resident),
                                 matcher.match(queries.view(), train.view())));

  // Rows that are misaligned, or have gaps, cannot be read in place.
  for (const auto& [skipped, length] : {std::pair{1, 64}, {0, 56}}) {
    const DescriptorView on_host{&train.floats[skipped], 999, length, Metric::l2,
                                 64 * sizeof(float)};
    resident = on_host;
    resident.data = static_cast<const float*>(rows.storage()->memory.get()) + skipped;
    resident.memory = Memory::cuda;
    EXPECT_TRUE(
        std::ranges::equal(matcher.match(resident, resident), matcher.match(on_host, on_host)));
  }
}

}  // namespace
}  // namespace saccade::test
