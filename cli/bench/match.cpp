// The benchmark's rows for the matcher: generated descriptors with planted partners.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "bench/job.hpp"
#include "platform/file.hpp"
#include "runtime/buffer.hpp"
#include "runtime/device_context.hpp"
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
std::string generate_sets(const Problem& problem) {
  std::mt19937 random(1);
  const auto draw = [&] { return static_cast<Value>(random() % 256); };
  std::vector<Value> values(std::size_t{2} * problem.count * problem.length);
  for (int query = 0; query < problem.count; ++query) {
    const int partner = 2 * problem.count - 1 - query;
    for (int index = 0; index < problem.length; ++index) {
      const Value value = draw();
      values[query * problem.length + index] = value;
      values[partner * problem.length + index] = index % 8 == query % 8 ? draw() : value;
    }
  }
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

Json measure(const Device& device, const Problem& problem, const std::string& sets) {
  Matcher matcher(device);
  Matches matches;
  const auto time_from = [&](const void* data, Memory memory = Memory::host) {
    const DescriptorView queries{data, problem.count, problem.length, problem.metric, 0, memory};
    DescriptorView train = queries;
    train.data = static_cast<const char*>(data) + sets.size() / 2;
    return time_job([&] { matches = matcher.match(queries, train); });
  };
  const std::shared_ptr<void> pinned = device.allocate_pinned(sets.size());
  std::memcpy(pinned.get(), sets.data(), sets.size());
  Json row = time_from(pinned.get());
  if (device.backend() != Backend::cpu) {
    row["pageable_milliseconds"] = time_from(sets.data())["milliseconds"];
  }
  if (device.backend() == Backend::cuda) {
    detail::Buffer<char> resident{detail::Stream(detail::DeviceContext::of(device)->gpu())};
    resident.write(sets);
    row["resident_milliseconds"] =
        time_from(resident.storage()->memory.get(), Memory::cuda)["milliseconds"];
  }
  row["matches"] = matches.size();
  row["inliers"] = std::ranges::count_if(
      matches, [&](const Match& match) { return match.query + match.train == problem.count - 1; });
  return row;
}

Json save(const std::filesystem::path& folder, const Problem& problem, std::string_view sets) {
  const std::size_t half = sets.size() / 2;
  for (const auto& [name, first] :
       {std::pair{"queries.bin", std::size_t{0}}, {"train.bin", half}}) {
    detail::OutputFile file(folder / name);
    file.write(sets.substr(first, half));
    file.commit();
  }
  return {{"length", problem.length}, {"metric", problem.metric_name}};
}

}  // namespace

void bench_match(const AddCase& add, BenchImages /*images*/) {
  for (const Problem& problem : kProblems) {
    const std::string sets = problem.metric == Metric::l2 ? generate_sets<float>(problem)
                                                          : generate_sets<std::uint8_t>(problem);
    add({fmt::format("{0} x {0} {1}", problem.count, problem.kind),
         [&](const Device& device) { return measure(device, problem, sets); },
         [&](const std::filesystem::path& folder) { return save(folder, problem, sets); }});
  }
}

}  // namespace saccade::cli
