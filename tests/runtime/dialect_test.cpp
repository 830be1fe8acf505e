#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "runtime/gpu_test.hpp"

namespace saccade::detail {
namespace {

using Dialect = GpuTest;
SACCADE_TEST_ON_GPUS(Dialect);

// Small enough that their sums are exact as floats in any order.
std::vector<int> small_numbers(int count) {
  std::mt19937 random(count);
  std::vector<int> numbers(count);
  for (int& number : numbers) number = static_cast<int>(random() % 199) - 99;
  return numbers;
}

int sum(std::span<const int> numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0); }

void expect_collectives(const Collectives& seen, std::span<const int> group, int item) {
  const int lane = item % kTeamSize;
  const auto team = group.subspan(item - lane, kTeamSize);
  int lane_total = 0;
  for (std::size_t other = lane; other < group.size(); other += kTeamSize) {
    lane_total += group[other];
  }
  EXPECT_EQ(seen.item, item);
  EXPECT_EQ(seen.team_total, sum(team));
  EXPECT_EQ(seen.team_prefix, sum(team.first(lane + 1)));
  EXPECT_EQ(seen.bits_set, std::popcount(static_cast<unsigned>(group[item])));
  EXPECT_EQ(seen.group_prefix, sum(group.first(item)));
  EXPECT_EQ(seen.group_total, sum(group));
  EXPECT_EQ(seen.lane_total, lane_total);
  EXPECT_EQ(seen.row_total, lane < kProbedRows ? sum(group) * (lane + 1) : 0);
}

TEST_P(Dialect, TeamAndGroupOperationsMatchPlainLoops) {
  const Stream stream = new_stream();
  for (const Shape shape : {Shape{1, 32}, Shape{3, 96}, Shape{2, 256}}) {
    const std::vector<int> numbers = small_numbers(shape.groups * shape.items);
    Buffer<int> input(stream);
    input.write(numbers);
    const Buffer<Collectives> output(stream, numbers.size());
    Plan plan(stream);
    plan.launch(SACCADE_KERNEL(kProbeProgram, probe_collectives), shape, input, output);
    plan.run();

    int index = 0;
    for (const Collectives& seen : output.read(numbers.size())) {
      const int item = index % shape.items;
      EXPECT_EQ(seen.group, index / shape.items);
      EXPECT_EQ(seen.items, shape.items);
      EXPECT_EQ(seen.groups, shape.groups);
      expect_collectives(seen, std::span(numbers).subspan(index - item, shape.items), item);
      ASSERT_FALSE(HasFailure()) << "work-item " << index << " in groups of " << shape.items;
      ++index;
    }
  }
}

TEST_P(Dialect, AtomicsLoseNoUpdate) {
  const Stream stream = new_stream();
  const Shape shape{5, 256};
  const std::vector<int> numbers = small_numbers(shape.groups * shape.items);
  Buffer<int> input(stream);
  input.write(numbers);
  const Buffer<Atomics> shared(stream);
  Atomics atomics{};
  Plan plan(stream);
  plan.upload(shared, &atomics);
  plan.launch(SACCADE_KERNEL(kProbeProgram, probe_atomics), shape, input, shared);
  plan.download(&atomics, shared);
  plan.run();

  EXPECT_EQ(atomics.sum, sum(numbers));
  EXPECT_EQ(atomics.least, std::ranges::min(numbers));
  EXPECT_EQ(atomics.most, std::ranges::max(numbers));
  EXPECT_EQ(atomics.bits, 0b11111);
  EXPECT_EQ(atomics.swapped + atomics.swapped_out, sum(numbers));
}

TEST_P(Dialect, MathsNamesMeanWhatTheyDoInC) {
  const Stream stream = new_stream();
  const Buffer<Maths> output(stream);
  Maths maths{};
  Plan plan(stream);
  plan.launch(SACCADE_KERNEL(kProbeProgram, probe_maths), {1, 32}, -2.5F, output);
  plan.download(&maths, output);
  plan.run();

  EXPECT_EQ(maths.absolute, 2.5F);
  EXPECT_EQ(maths.below, -3.0F);
  EXPECT_EQ(maths.larger, 1.0F);
  EXPECT_EQ(maths.smaller, -2.5F);
  EXPECT_EQ(maths.nearest, -2.0F);
  EXPECT_FLOAT_EQ(maths.inverse_root, 0.4F);
  EXPECT_FLOAT_EQ(maths.root, 2.5F);
  EXPECT_NEAR(maths.logarithm, 0.916291F, 1e-5F);
  EXPECT_EQ(maths.next, -2.5F - 0x1p-22F);
  EXPECT_EQ(maths.fused, 2.5F * 0x1p-22F);  // A rounded product would give 2.
}

}  // namespace
}  // namespace saccade::detail
