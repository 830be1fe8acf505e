#include "slam/map/keyframe.hpp"

#include <algorithm>
#include <cmath>

#include "rgbd/color_frame.hpp"

namespace saccade::detail {

Snapshot make_snapshot(ThreadPool& threads, const Camera& camera, float max_depth,
                       std::span<const float> readings, std::span<const float> model,
                       std::span<const PackedColor> colors) {
  constexpr float kUnitsAtMaxDepth = 60000;
  constexpr float kAgreeingSigmas = 3;
  constexpr int kPixelsPerTask = 8192;
  Snapshot view{camera, {camera.width, camera.height}, kUnitsAtMaxDepth / max_depth};
  if (!colors.empty()) view.color = {camera.width, camera.height};
  threads.for_each_run(pixel_count(camera), kPixelsPerTask, [&](int first, int end) {
    for (int pixel = first; pixel < end; ++pixel) {
      const float reading = readings[pixel];
      const float fused = model.empty() ? 0 : model[pixel];
      const bool agrees = std::abs(fused - reading) < kAgreeingSigmas * depth_noise(reading);
      const float metres = std::min(agrees ? fused : reading, max_depth);
      view.depth.data()[pixel] = static_cast<std::uint16_t>(rintf(metres * view.units_per_metre));
    }
    if (!colors.empty())
      std::ranges::transform(colors.subspan(first, end - first), view.color.data() + first, to_rgb);
  });
  view.readings = coarsened(threads, camera, readings);
  return view;
}

float median_depth(const Snapshot& view) {
  constexpr std::size_t kStride = 37;  // A prime, so that the samples spread over the columns.
  std::vector<std::uint16_t> readings;
  for (std::size_t pixel = 0; pixel < view.depth.size(); pixel += kStride) {
    if (view.depth.data()[pixel] != 0) readings.push_back(view.depth.data()[pixel]);
  }
  if (readings.empty()) return Keyframe{}.range;
  const auto middle = readings.begin() + std::ssize(readings) / 2;
  std::nth_element(readings.begin(), middle, readings.end());
  return static_cast<float>(*middle) / view.units_per_metre;
}

CoarseView coarse_view_of(const Snapshot& view, const Twist& readout) {
  if (!view.readings.metres.empty()) return CoarseView(view.readings, readout);
  std::vector<float> depths(view.depth.size());
  std::ranges::transform(view.depth, depths.begin(),
                         [&](float units) { return units / view.units_per_metre; });
  ThreadPool this_thread(1);
  return CoarseView(coarsened(this_thread, view.camera, depths));
}

}  // namespace saccade::detail
