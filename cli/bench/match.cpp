// The benchmark's rows for the matcher: generated descriptors with planted partners.
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <vector>

#include "bench/job.hpp"
#include "common/files.hpp"
#include "saccade/matching.hpp"

namespace saccade::cli {
namespace {

struct Problem {
  const char* kind;
  const char* metric_name;
  Metric metric;
  int count;  ///< Of each set.
  int length;
};

constexpr Problem kProblems[]{{"Hamming", "hamming", Metric::hamming, 2'000, 32},
                              {"Hamming", "hamming", Metric::hamming, 10'000, 32},
                              {"L2 of 64", "l2", Metric::l2, 10'000, 64},
                              {"L2 of 128", "l2", Metric::l2, 10'000, 128}};

/// The queries, then the train set: the queries backwards, with an eighth of the values drawn anew.
template <class Value>
std::vector<std::uint8_t> generate_sets(int count, int length) {
  std::mt19937 random(1);
  const auto draw = [&] { return static_cast<Value>(random() % 256); };
  std::vector<Value> values(std::size_t{2} * count * length);
  for (int query = 0; query < count; ++query) {
    const int partner = 2 * count - 1 - query;
    for (int index = 0; index < length; ++index) {
      const Value value = draw();
      values[query * length + index] = value;
      values[partner * length + index] = index % 8 == query % 8 ? draw() : value;
    }
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
  return {bytes, bytes + values.size() * sizeof(Value)};
}

Json measure_sets(const Device& device, const DescriptorSets& sets) {
  const auto make = [&](Placement placement) { return match_workload(device, placement, sets); };
  return device.backend() == Backend::cuda
             ? measure(device, make, {Placement::pinned, Placement::pageable, Placement::resident})
             : measure(device, make, {Placement::pinned, Placement::pageable});
}

Json save(const std::filesystem::path& folder, const Problem& problem, const DescriptorSets& sets) {
  const std::string_view bytes(reinterpret_cast<const char*>(sets.bytes.data()), sets.bytes.size());
  write_file(folder / "queries.bin", bytes.substr(0, bytes.size() / 2));
  write_file(folder / "train.bin", bytes.substr(bytes.size() / 2));
  return {{"length", problem.length}, {"metric", problem.metric_name}};
}

}  // namespace

DescriptorSets::DescriptorSets(Metric metric, int count, int length)
    : shape{nullptr, count, length, metric},
      bytes(metric == Metric::l2 ? generate_sets<float>(count, length)
                                 : generate_sets<std::uint8_t>(count, length)) {}

Workload match_workload(const Device& device, Placement placement, const DescriptorSets& sets) {
  const PlacedBytes placed(device, placement, sets.bytes);
  DescriptorView queries = sets.shape;
  queries.data = placed.data;
  queries.memory = placed.memory;
  DescriptorView train = queries;
  train.data = placed.data + sets.bytes.size() / 2;
  const auto matches = std::make_shared<Matches>();
  return {[matcher = std::make_shared<Matcher>(device), placed, queries, train, matches] {
            *matches = matcher->match(queries, train);
            return matches->size();
          },
          [matches, last = queries.count - 1] {
            const auto is_planted = [&](const Match& match) {
              return match.query + match.train == last;
            };
            return Json{{"matches", matches->size()},
                        {"inliers", std::ranges::count_if(*matches, is_planted)}};
          }};
}

void bench_match(const AddCase& add, BenchImages /*images*/) {
  for (const Problem& problem : kProblems) {
    const DescriptorSets sets(problem.metric, problem.count, problem.length);
    add({fmt::format("{0} x {0} {1}", problem.count, problem.kind),
         [&](const Device& device) { return measure_sets(device, sets); },
         [&](const std::filesystem::path& folder) { return save(folder, problem, sets); }});
  }
}

}  // namespace saccade::cli
