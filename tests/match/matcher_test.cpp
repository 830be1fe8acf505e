#include <fmt/core.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <array>
#include <cstring>
#include <future>

#include "match/gpu_matcher.hpp"
#include "match/layout.hpp"
#include "match/reference.hpp"
#include "runtime/device_context.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::array kMetrics{Metric::hamming, Metric::hamming2, Metric::l2};
// No two small whole numbers, or their roots, are in this ratio, so rounding cannot decide a test.
constexpr MatcherOptions kStrict{.ratio = 0.797F, .mutual = true};

using Matching = BackendTest;
using TinyMatching = BackendTest;
using GpuMatching = BackendTest;
using CudaMatching = BackendTest;
SACCADE_TEST_ON_ALL(Matching);
SACCADE_TEST_ON_GPUS(TinyMatching);
SACCADE_TEST_ON_GPUS(GpuMatching);
SACCADE_TEST_ON(CudaMatching, Backend::cuda);

std::vector<Match> listed(const Matches& matches) { return {matches.begin(), matches.end()}; }

std::vector<Match> match(const Device& device, const DescriptorSet& queries,
                         const DescriptorSet& train, const MatcherOptions& options = {}) {
  return listed(Matcher(device, options).match(queries.view(), train.view()));
}

void expect_reference(Matcher& matcher, const MatcherOptions& options, Metric metric, int length,
                      int query_count, int train_count) {
  SCOPED_TRACE(fmt::format("metric {}, length {}, {} x {}, ratio {}, mutual {}",
                           static_cast<int>(metric), length, query_count, train_count,
                           options.ratio, options.mutual));
  const DescriptorSet queries = clustered_set(metric, query_count, length, 1);
  const DescriptorSet train = clustered_set(metric, train_count, length, 2);
  expect_same(matcher.match(queries.view(), train.view()).pairs(),
              reference_matches(queries, train, options));
}

/// 256-bit rows, each with that many of its first bits set.
DescriptorSet with_bits_set(const std::vector<int>& counts) {
  DescriptorSet set{Metric::hamming, 32, std::vector<std::uint8_t>(32 * counts.size())};
  for (std::size_t row = 0; row < counts.size(); ++row) {
    for (int bit = 0; bit < counts[row]; ++bit) set.bytes[32 * row + bit / 8] |= 1U << bit % 8;
  }
  return set;
}

std::vector<Match> read_matches(const detail::GpuMatcher& matcher) {
  std::vector<Match> found(matcher.count().read(1)[0]);
  matcher.matches().read_into(std::span(found));
  return found;
}

TEST_P(TinyMatching, EachKernelAgreesWithTheReference) {
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  for (const auto& [metric, length, train_count] : {std::tuple{Metric::hamming, 32, 34},
                                                    {Metric::hamming, 64, 3},
                                                    {Metric::hamming2, 32, 3},
                                                    {Metric::l2, 8, 34}}) {
    const DescriptorSet queries = clustered_set(metric, 3, length, 1);
    const DescriptorSet train = clustered_set(metric, train_count, length, 2);
    detail::DescriptorUpload query_upload(stream);
    detail::DescriptorUpload train_upload(stream);
    detail::GpuMatcher matcher(stream, 1);
    detail::Plan plan(stream);
    matcher.record_match(plan, metric, detail::row_chunks(train.view()),
                         query_upload.record_upload(plan, queries.view()),
                         train_upload.record_upload(plan, train.view()));
    matcher.prepare(query_upload.set(queries.view()), train_upload.set(train.view()),
                    detail::make_match_filter({.mutual = true}));
    plan.run();
    expect_same(read_matches(matcher), reference_matches(queries, train, {.mutual = true}));
  }
}

TEST_P(Matching, EveryMetricAgreesWithTheReferenceUnderEveryCombinationOfTests) {
  for (const MatcherOptions& options :
       {MatcherOptions{}, {.ratio = kStrict.ratio}, {.mutual = true}, kStrict}) {
    Matcher matcher(device(), options);
    for (const Metric metric : kMetrics) expect_reference(matcher, options, metric, 32, 301, 533);
  }
}

TEST_P(Matching, OneMatcherTakesAnyLengthAndAnyCounts) {
  Matcher matcher(device(), {.mutual = true});
  for (const Metric metric : kMetrics) {
    for (const int length : {1, 7, 16, 33, 61, 64, 130, 1024}) {
      expect_reference(matcher, {.mutual = true}, metric, length, 21, 141);
    }
    for (const auto& [queries, train] :
         {std::pair{1, 1}, {2, 2}, {256, 128}, {257, 129}, {700, 3}}) {
      expect_reference(matcher, {.mutual = true}, metric, 32, queries, train);
    }
  }
}

TEST_P(Matching, UnrelatedSetsWithManyNearTiesAgreeWithTheReference) {
  const DescriptorSet queries = random_bits(70, 3);
  const DescriptorSet train = random_bits(70'001, 4);
  EXPECT_EQ(match(device(), queries, train), reference_matches(queries, train));
}

TEST_P(Matching, SwappingTheSetsSwapsThePairs) {
  for (const Metric metric : kMetrics) {
    const DescriptorSet a = clustered_set(metric, 300, 32, 5);
    const DescriptorSet b = clustered_set(metric, 410, 32, 6);
    std::vector<std::tuple<int, int, float>> there;
    std::vector<std::tuple<int, int, float>> back;
    for (const Match& pair : match(device(), a, b, kStrict)) {
      there.emplace_back(pair.query, pair.train, pair.distance);
      EXPECT_LT(pair.distance, kStrict.ratio * pair.second_distance);
    }
    for (const Match& pair : match(device(), b, a, kStrict)) {
      back.emplace_back(pair.train, pair.query, pair.distance);
    }
    std::ranges::sort(back);
    EXPECT_GT(there.size(), 10);
    EXPECT_EQ(there, back);
  }
}

TEST_P(Matching, AnEmptySetGivesNoMatches) {
  Matcher matcher(device(), kStrict);
  const DescriptorSet some = random_bits(3, 1);
  EXPECT_TRUE(matcher.match(some.view(), {}).empty());
  EXPECT_TRUE(matcher.match({}, some.view()).empty());
  EXPECT_TRUE(matcher.match({}, {}).empty());
}

TEST_P(Matching, AMatchWithNoSecondNearestPassesTheRatioTest) {
  EXPECT_THAT(match(device(), with_bits_set({9, 256}), with_bits_set({0}), {.ratio = 0.1F}),
              ElementsAre(Match{0, 0, 9, -1, kInfinity}, Match{1, 0, 256, -1, kInfinity}));
}

TEST_P(Matching, TheRatioTestIsStrictAndExact) {
  const DescriptorSet zero = with_bits_set({0});
  // As floats, 0.6 * 25 is more than 15.
  EXPECT_THAT(match(device(), zero, with_bits_set({25, 15}), {.ratio = 0.6F}), ElementsAre());
  EXPECT_THAT(match(device(), zero, with_bits_set({25, 15}), {.ratio = 0.601F}),
              ElementsAre(Match{0, 1, 15, 0, 25}));
  EXPECT_THAT(match(device(), zero, with_bits_set({0, 0}), {.ratio = 0.999F}), ElementsAre());
}

TEST_P(Matching, TiesGoToTheLowerRowAtTheLeastAndTheGreatestDistance) {
  EXPECT_THAT(match(device(), with_bits_set({0, 256}), with_bits_set(std::vector(1000, 256))),
              ElementsAre(Match{0, 0, 256, 1, 256}, Match{1, 0, 0, 1, 0}));
  const DescriptorSet twins = with_bits_set(std::vector(600, 7));
  EXPECT_THAT(match(device(), twins, twins, {.mutual = true}), ElementsAre(Match{0, 0, 0, 1, 0}));
}

TEST_P(Matching, FindsOneQueryInTheLastOf300000Rows) {
  const DescriptorSet train = random_bits(300'000, 7);
  const DescriptorSet query{Metric::hamming, 32, {train.bytes.end() - 32, train.bytes.end()}};
  const std::vector<Match> found = match(device(), query, train, kStrict);
  EXPECT_EQ(found, reference_matches(query, train, kStrict));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].train, 299'999);
}

TEST_P(Matching, KeepsTheOrderOfManyQueries) {
  const DescriptorSet queries = random_bits(140'000, 8);
  const DescriptorSet train = random_bits(3, 9);
  EXPECT_EQ(match(device(), queries, train, {.ratio = 0.95F}),
            reference_matches(queries, train, {.ratio = 0.95F}));
}

TEST_P(Matching, L2KeepsSmallDistancesFarFromTheOrigin) {
  std::mt19937 random(10);
  std::normal_distribution<float> near(1000, 0.01F);
  std::array sets{clustered_set(Metric::l2, 40, 64, 1), clustered_set(Metric::l2, 200, 64, 2)};
  for (DescriptorSet& set : sets) std::ranges::generate(set.floats, [&] { return near(random); });
  expect_same(match(device(), sets[0], sets[1]), reference_matches(sets[0], sets[1]));
}

TEST_P(Matching, L2RowsThatAreNotFiniteMatchNothing) {
  const float nan = std::nanf("");
  const DescriptorSet queries{Metric::l2, 2, {}, {nan, 0, 0, 0, kInfinity, 0}};
  const DescriptorSet train{Metric::l2, 2, {}, {0, nan, kInfinity, 0, 3, 4}};
  expect_same(match(device(), queries, train), {{1, 2, 5, -1, kInfinity}});
  expect_same(match(device(), queries, train, kStrict), {{1, 2, 5, -1, kInfinity}});
}

TEST_P(Matching, ACroppedViewEqualsAPackedCopy) {
  Matcher matcher(device());
  for (const Metric metric : kMetrics) {
    const DescriptorSet queries = clustered_set(metric, 50, 32, 1);
    const DescriptorSet train = clustered_set(metric, 60, 32, 2);
    const std::size_t element = metric == Metric::l2 ? sizeof(float) : 1;
    const std::size_t stride = 35 * element;
    // The memory ends with the last row, and no row starts on a vector's boundary but by chance.
    std::vector<std::uint8_t> wide(element + 59 * stride + 32 * element, 0xff);
    for (int row = 0; row < train.count(); ++row) {
      std::memcpy(&wide[element + row * stride],
                  static_cast<const std::uint8_t*>(train.view().data) + row * 32 * element,
                  32 * element);
    }
    expect_same(matcher.match(queries.view(), {&wide[element], 60, 32, metric, stride}).pairs(),
                reference_matches(queries, train));
  }
}

TEST_P(Matching, AResultOutlivesLaterCallsAndItsMatcher) {
  const DescriptorSet a = random_bits(20, 1);
  const DescriptorSet b = random_bits(20, 2);
  Matches first;
  {
    Matcher matcher(device());
    first = matcher.match(a.view(), b.view());
    for (int call = 0; call < 3; ++call) EXPECT_EQ(matcher.match(b.view(), a.view()).size(), 20);
  }
  EXPECT_EQ(listed(first), reference_matches(a, b));
}

TEST_P(Matching, FourThreadsWithTheirOwnMatchersEqualTheReference) {
  const DescriptorSet a = clustered_set(Metric::hamming, 200, 32, 1);
  const DescriptorSet b = clustered_set(Metric::hamming, 300, 32, 2);
  const std::array options{MatcherOptions{}, MatcherOptions{0.7F}, MatcherOptions{1, true},
                           kStrict};
  std::array<std::future<std::vector<Match>>, options.size()> results;
  for (std::size_t index = 0; index < options.size(); ++index) {
    results[index] = std::async(std::launch::async,
                                [&, index] { return match(device(), a, b, options[index]); });
  }
  for (std::size_t index = 0; index < options.size(); ++index) {
    EXPECT_EQ(results[index].get(), reference_matches(a, b, options[index]));
  }
}

TEST_P(Matching, RefusesBadInputByNameAndThenStillWorks) {
  for (const float ratio : {0.0F, -1.0F, 1.5F, 80.0F, std::nanf("")}) {
    EXPECT_THAT([&] { Matcher(device(), {.ratio = ratio}); },
                ThrowsMessage<InvalidArgument>(HasSubstr("ratio is")));
  }
  Matcher matcher(device());
  const DescriptorSet good = random_bits(4, 1);
  const std::uint8_t* data = good.bytes.data();
  const std::array<std::int8_t, 4> signs{};
  const std::vector<std::pair<DescriptorView, const char*>> invalid{
      {{nullptr, 4, 32}, "null"},
      {{data, -1, 32}, "-1 descriptors"},
      {{data, 4, 0}, "length 0"},
      {{data, 4, 16}, "length 16"},
      {{data, 4, 32, Metric::hamming2}, "hamming2"},
      {{data, 4, 32, Metric::hamming, 31}, "stride is 31"},
      {{data, 4, 32, Metric::hamming, static_cast<std::size_t>(-32)}, "stride is -32"},
      {{data, 4, 32, Metric::hamming, 0, Memory::host, signs.data()}, "has signs"},
      {{data + 1, 2, 4, Metric::l2}, "multiples of 4"},
      {{data, 4, 32, Metric::hamming, 0, Memory::cuda}, "CUDA memory"}};
  for (const auto& bad : invalid) {
    EXPECT_THAT([&] { return matcher.match(good.view(), bad.first); },
                ThrowsMessage<InvalidArgument>(HasSubstr(bad.second)));
  }
  for (const DescriptorView& huge : {DescriptorView{data, (1 << 22) + 1, 32},
                                     {data, 1, 1025},
                                     {data, 1 << 22, 128, Metric::l2}}) {
    EXPECT_THAT([&] { return matcher.match(huge, huge); },
                ThrowsMessage<LimitExceeded>(HasSubstr("the limits are 4194304")));
  }
  EXPECT_EQ(listed(matcher.match(good.view(), good.view())), reference_matches(good, good));
}

TEST(CpuMatching, EveryInstructionSetAgreesWithTheReference) {
  const Device device({.backend = Backend::cpu});
  const DescriptorSet extremes = with_bits_set({0, 0, 0, 0, 256, 256, 255, 1, 128});
  const DescriptorSet full = with_bits_set(std::vector(300, 256));
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    Matcher matcher(device, {.mutual = true});
    for (const Metric metric : kMetrics) {
      for (const int length : {5, 32, 70}) {
        expect_reference(matcher, {.mutual = true}, metric, length, 67, 601);
      }
    }
    EXPECT_EQ(match(device, extremes, full), reference_matches(extremes, full));
    expect_reference(matcher, {.mutual = true}, Metric::hamming, 32, 19, 9001);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(GpuMatching, TheSteadyStateIsOneWaitAndNoAllocation) {
  const DescriptorSet a = random_bits(100, 1);
  const DescriptorSet b = random_bits(90, 2);
  Matcher matcher(device(), {.mutual = true});
  Matches held;
  for (int call = 0; call < 3; ++call) held = matcher.match(a.view(), b.view());
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  const long submissions = counters.submissions;
  held = matcher.match(a.view(), b.view());
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 1);
  EXPECT_EQ(counters.submissions, submissions + (GetParam() == Backend::cuda ? 1 : 8));
}

TEST_P(GpuMatching, ReadsSetsAndCountsThatAreOnlyOnTheDeviceInAnyNumberOfRounds) {
  constexpr int kCapacity = 400;
  const DescriptorSet both = clustered_set(Metric::hamming, 2 * kCapacity, 32, 1);
  const auto part = [&](int first, int count) {
    const auto begin = both.bytes.begin() + 32 * first;
    return DescriptorSet{Metric::hamming, 32, {begin, begin + 32 * std::min(count, kCapacity)}};
  };
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  detail::Buffer<std::uint32_t> words(stream, both.bytes.size() / 4);
  stream.queue->write(*words.storage(), both.bytes.data(), both.bytes.size());
  detail::Buffer<int> counts(stream, 2);
  detail::GpuMatcher matcher(stream);
  detail::Plan plan(stream);
  matcher.record_match(plan, Metric::hamming, 1, {words, counts}, {words, counts});

  for (const auto& [queries, train, rounds] :
       {std::tuple{300, 399, 1}, {0, 50, 1}, {50, 0, 1}, {999, 999, 3}, {270, 140, 50}}) {
    counts.write(std::array{queries, train});
    for (int round = 0; round < rounds; ++round) {
      matcher.prepare({0, 0, kCapacity}, {kCapacity, 1, kCapacity}, {797, 1}, round, rounds);
      plan.run();
    }
    EXPECT_EQ(read_matches(matcher),
              reference_matches(part(0, queries), part(kCapacity, train), kStrict));
  }
}

TEST_P(GpuMatching, ABatchOfPairsEqualsEachAlone) {
  const DescriptorSet all = clustered_set(Metric::hamming, 900, 32, 1);
  const auto part = [&](const detail::MatchSet& set) {
    const auto begin = all.bytes.begin() + 32 * set.first_row;
    return DescriptorSet{Metric::hamming, 32, {begin, begin + 32 * set.capacity}};
  };
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  detail::DescriptorUpload upload(stream);
  detail::GpuMatcher matcher(stream, 5, 3);
  detail::Plan plan(stream);
  const detail::GpuDescriptors rows = upload.record_upload(plan, all.view());
  matcher.record_match(plan, Metric::hamming, 1, rows, rows);
  upload.set(all.view());
  const std::array<detail::SetPair, 3> pairs{
      {{{0, 0, 300}, {300, 0, 600}}, {{10, 0, 0}, {0, 0, 9}}, {{380, 0, 520}, {0, 0, 380}}}};
  matcher.prepare(pairs, {797, 1});
  plan.run();
  std::vector<Match> found(matcher.matches().size());
  matcher.matches().read_into(std::span(found));
  for (int pair = 0; pair < 3; ++pair) {
    expect_same(std::span(found).subspan(matcher.first_match(pair), matcher.count().read(3)[pair]),
                reference_matches(part(pairs[pair].queries), part(pairs[pair].train), kStrict));
  }
}

TEST_P(CudaMatching, ReadsDeviceMemory) {
  const DescriptorSet queries = random_bits(50, 1);
  const DescriptorSet train = random_bits(60, 2);
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  detail::Buffer<std::uint8_t> resident(stream);
  resident.write(train.bytes);
  DescriptorView view = train.view();
  view.data = resident.storage()->memory.get();
  view.memory = Memory::cuda;
  EXPECT_EQ(listed(Matcher(device()).match(queries.view(), view)),
            reference_matches(queries, train));
}

// It takes several rounds, and fills every bit of a key's row.
TEST_P(CudaMatching, FindsTheLastRowsOfTheLargestSet) {
  constexpr int kQueries = 3000;
  const DescriptorSet train = random_bits(1 << 22, 1);
  const DescriptorSet queries{
      Metric::hamming, 32, {train.bytes.end() - 32 * kQueries, train.bytes.end()}};
  const std::vector<Match> found = match(device(), queries, train, kStrict);
  ASSERT_EQ(found.size(), kQueries);
  for (const Match& pair : found) ASSERT_EQ(pair.train, train.count() - kQueries + pair.query);
  EXPECT_EQ(found.back(), two_nearest(queries, kQueries - 1, train));
}

}  // namespace
}  // namespace saccade::test
