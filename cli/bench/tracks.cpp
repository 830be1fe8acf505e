// The rows of corners and of Lucas-Kanade.
#include "saccade/tracks.hpp"

#include <algorithm>
#include <cmath>

#include "bench/job.hpp"
#include "saccade/io.hpp"
#include "saccade/registration.hpp"

namespace saccade::cli {
namespace {

PointTrackerOptions options_for(const Image<std::uint8_t>& image) {
  return {.max_points = image.width() > 1000 ? 2000 : 1000};
}

Json save_tracked_pair(const std::filesystem::path& folder, const ImagePair& pair) {
  write_png(folder / "a.png", pair.a.view());
  write_png(folder / "b.png", pair.b.view());
  const PointTrackerOptions options = options_for(pair.a);
  return {{"max_points", options.max_points},
          {"quality", options.quality},
          {"spacing", options.spacing}};
}

Json score(const Tracks& tracks, const Matrix3& truth) {
  double errors = 0;
  for (std::size_t index = 0; index < tracks.ids.size(); ++index) {
    const auto [x, y] = scene::transform(truth, tracks.first[index].x, tracks.first[index].y);
    if (tracks.tracked[index] != 0)
      errors += std::hypot(x - tracks.second[index].x, y - tracks.second[index].y);
  }
  const auto tracked = std::ranges::count(tracks.tracked, 1);
  return {{"features", tracks.ids.size()},
          {"tracked", tracked},
          {"endpoint_error", errors / std::max<double>(tracked, 1)}};
}

}  // namespace

ImagePair with_small_motion(const ImagePair& pair) {
  const double turn = 3.0 / pair.a.width();
  const Matrix3 a_from_b{1 - 3 * turn, -turn, 4.3, turn, 1 - 3 * turn, 0.6, 0, 0, 1};
  Registration warper(Device({.backend = Backend::cpu}));
  return {pair.name,
          warper.warp(pair.a.view(), a_from_b, pair.a.width(), pair.a.height(), Sampling::bicubic),
          pair.a, a_from_b};
}

Workload corner_workload(const Device& device, Placement placement,
                         const Image<std::uint8_t>& image) {
  const PlacedBytes bytes(device, placement, image);
  const auto count = std::make_shared<std::size_t>();
  return {[tracker = std::make_shared<PointTracker>(device, options_for(image)), bytes, &image,
           count] { return *count = tracker->detect(bytes.view_as(image)).size(); },
          [count] {
            return Json{{"features", *count}};
          }};
}

Workload track_workload(const Device& device, Placement placement, const ImagePair& pair) {
  const PlacedBytes a(device, placement, pair.a);
  const PlacedBytes b(device, placement, pair.b);
  const auto tracker = std::make_shared<PointTracker>(device, options_for(pair.a));
  const auto tracks = std::make_shared<Tracks>();
  return {[tracker, a, b, &pair, points = tracker->detect(pair.a.view()), tracks] {
            *tracks = tracker->track(a.view_as(pair.a), b.view_as(pair.b), points);
            return tracks->ids.size();
          },
          [tracks, &pair] { return score(*tracks, pair.b_from_a.value_or(Matrix3{})); }};
}

void bench_corners(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    const auto measure_image = [&](const Device& device) {
      return measure(
          device, [&](Placement placement) { return corner_workload(device, placement, pair.a); },
          {Placement::pinned, Placement::pageable});
    };
    add({pair.name, measure_image,
         [&](const std::filesystem::path& folder) { return save_tracked_pair(folder, pair); }});
  }
}

void bench_tracks(const AddCase& add, BenchImages images) {
  for (const ImagePair& given : images) {
    const ImagePair pair = with_small_motion(given);
    const auto measure_pair = [&](const Device& device) {
      return measure(device,
                     [&](Placement placement) { return track_workload(device, placement, pair); },
                     {Placement::pinned, Placement::pageable});
    };
    add({pair.name, measure_pair,
         [&](const std::filesystem::path& folder) { return save_tracked_pair(folder, pair); }});
  }
}

}  // namespace saccade::cli
