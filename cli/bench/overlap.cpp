// Throughput: calls that are submitted ahead, features that stay on the device, and scans side by
// side.
#include <algorithm>
#include <deque>
#include <future>

#include "bench/slam.hpp"
#include "common/timing.hpp"
#include "saccade/matching.hpp"
#include "saccade/registration.hpp"

namespace saccade::cli {
namespace {

/// A row with the mean time between results, when `depth` calls are kept in flight.
template <class Submit>
Json measure_in_flight(std::size_t depth, const Submit& submit) {
  constexpr int kCallsInRun = 16;
  std::deque<decltype(submit())> pending;
  const Json run = time_job([&] {
    for (int call = 0; call < kCallsInRun; ++call) {
      while (pending.size() < depth) pending.push_back(submit());
      pending.front().wait();
      pending.pop_front();
    }
  });
  const double milliseconds = run.at("milliseconds").number() / kCallsInRun;
  return {{"milliseconds", milliseconds}, {"per_second", 1000 / milliseconds}};
}

template <bool kKeepOnDevice>
Json measure_matched_sift(const Device& device, const ImageView<std::uint8_t>& a,
                          const ImageView<std::uint8_t>& b) {
  Sift sift(device, {.keep_on_device = kKeepOnDevice});
  Matcher matcher(device, {.ratio = 0.8F});
  std::size_t matches = 0;
  Json row = time_job([&] {
    const std::vector<Features> features = sift.detect_batch(std::array{a, b});
    matches =
        matcher.match(features[0].device_descriptors(), features[1].device_descriptors()).size();
  });
  row["matches"] = matches;
  return row;
}

}  // namespace

void bench_overlap(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    const auto add_job = [&](const char* name, const auto& measure) {
      add({pair.name + ", " + name, [&](const Device& device) {
             const PlacedBytes a(device, Placement::pinned, pair.a);
             const PlacedBytes b(device, Placement::pinned, pair.b);
             return measure(device, a.view_as(pair.a), b.view_as(pair.b));
           }});
    };
    add_job("register", [](const Device& device, const auto& a, const auto& b) {
      Registration registration(device);
      return measure_in_flight(16, [&] { return registration.submit(a, b); });
    });
    add_job("SIFT and L2 through the host", measure_matched_sift</*kKeepOnDevice=*/false>);
    add_job("SIFT and L2 on the device", measure_matched_sift</*kKeepOnDevice=*/true>);
    if (pair.a.width() != pair.b.width() || pair.a.height() != pair.b.height()) continue;
    add_job("fast flow", [](const Device& device, const auto& a, const auto& b) {
      DenseFlow flow(device, {.preset = FlowPreset::fast});
      return measure_in_flight(4, [&] { return flow.submit(a, b); });
    });
  }
}

void bench_eight_scans(const AddCase& add, const SlamInput& input, bool /*with_stage_times*/) {
  constexpr std::size_t kScans = 8;
  add({input.name, [&](const Device& device) {
         const PinnedFrames frames = pin(device, input, input.frames.size());
         std::vector<Slam> scans;
         while (scans.size() < kScans) scans.emplace_back(device, input.camera);
         std::size_t tracked = 0;
         const auto run = [&] {
           std::vector<std::future<std::size_t>> running(kScans);
           std::ranges::transform(scans, running.begin(), [&](Slam& slam) {
             return std::async(std::launch::async, [&] {
               slam.reset();
               return static_cast<std::size_t>(
                   std::ranges::count_if(frames.views, [&](const Frame& frame) {
                     return slam.process(frame).status == TrackingStatus::tracked;
                   }));
             });
           });
           tracked = 0;
           for (auto& each : running) tracked += each.get();
         };
         run();
         const std::size_t count = kScans * frames.views.size();
         const double milliseconds = time_of(run) / static_cast<double>(count);
         return Json{{"milliseconds", milliseconds},
                     {"per_second", 1000 / milliseconds},
                     {"frames", count},
                     {"tracked", tracked}};
       }});
}

}  // namespace saccade::cli
