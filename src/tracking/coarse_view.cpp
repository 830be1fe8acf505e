#include "tracking/coarse_view.hpp"

#include <algorithm>
#include <cmath>

namespace saccade::detail {
namespace {

constexpr int kMaxPixels = 6000;
// Readings of one block that differ from its median by more than this share are another surface.
constexpr float kMaxCoarseSpread = 0.06F;

/// The mean of the readings around the block's median, or 0 if under half of the block has any.
float block_depth(std::span<float> readings, int block_pixels) {
  if (2 * std::ssize(readings) < block_pixels) return 0;
  // Most blocks have one surface, and then any reading serves for the median.
  const auto middle = readings.begin() + std::ssize(readings) / 2;
  float least = *middle;
  float most = *middle;
  for (const float depth : readings) {
    least = std::min(least, depth);
    most = std::max(most, depth);
  }
  if (most - least > kMaxCoarseSpread * least)
    std::nth_element(readings.begin(), middle, readings.end());
  float sum = 0;
  int count = 0;
  for (const float depth : readings) {
    if (std::abs(depth - *middle) > kMaxCoarseSpread * *middle) continue;
    sum += depth;
    ++count;
  }
  return sum / static_cast<float>(count);
}

}  // namespace

CoarseDepth coarsened(ThreadPool& threads, const Camera& full, std::span<const float> metres) {
  constexpr int kBlocksPerTask = 400;
  int ratio = 1;
  while (pixel_count(downsampled(full, ratio)) > kMaxPixels) ++ratio;
  const Camera camera = downsampled(full, ratio);
  std::vector<float> means(pixel_count(camera));
  threads.for_each_run(pixel_count(camera), kBlocksPerTask, [&](int first, int end) {
    std::vector<float> block(static_cast<std::size_t>(ratio) * ratio);
    for (int pixel = first; pixel < end; ++pixel) {
      const float* corner =
          &metres[ratio * (pixel / camera.width * full.width + pixel % camera.width)];
      std::size_t count = 0;
      for (int y = 0; y < ratio; ++y) {
        for (const float depth : std::span(corner + y * full.width, ratio)) {
          if (depth > 0) block[count++] = depth;
        }
      }
      means[pixel] = count > 0 ? block_depth({block.data(), count}, ratio * ratio) : 0;
    }
  });
  return {camera, std::move(means)};
}

float measure_roughness(const CoarseDepth& coarse) {
  // This share of the pixels is taken to lie on flat surface. It is the quantile of |N(0, 1)| too.
  constexpr double kFlatShare = 0.3;
  constexpr float kQuantile = 0.385F;
  const int width = coarse.camera.width;
  std::vector<float> sigmas;
  for (int pixel = 1; pixel + 1 < pixel_count(coarse.camera); pixel += 3) {
    const float* depth = &coarse.metres[pixel];
    if ((pixel + 1) % width < 2 || std::min({depth[-1], depth[0], depth[1]}) == 0) continue;
    // On a plane 1 / z is linear, so its second difference has only noise, of six variances.
    const float bend = (1 / depth[-1] + 1 / depth[1] - 2 / *depth) * square(*depth);
    sigmas.push_back(std::abs(bend) / (std::sqrt(6.0F) * depth_noise(*depth)));
  }
  if (sigmas.empty()) return 0;
  const auto flat = sigmas.begin() + static_cast<int>(kFlatShare * sigmas.size());
  std::nth_element(sigmas.begin(), flat, sigmas.end());
  return *flat / kQuantile;
}

CoarseView::CoarseView(const CoarseDepth& coarse, const Twist& readout)
    : camera(to_pinhole(coarse.camera)),
      surfels(coarse.metres.size()),
      points(surfels.size()),
      free_depths(surfels.size()),
      roughness(measure_roughness(coarse)) {
  std::vector<float> means = coarse.metres;
  for (int pixel = 0; pixel < pixel_count(camera); ++pixel) {
    surfels[pixel] = surfel_at(means.data(), camera, pixel);
    const int row = pixel / camera.width;
    const int column = pixel % camera.width;
    const Point ray = ray_through(camera, column, row);
    const Point measured = scaled(ray, means[pixel]);
    points[pixel] =
        plus(measured, scaled(displacement(readout, measured), row_time(camera, ray.y)));
    readings += surfels[pixel].depth > 0 ? 1 : 0;
    float least = means[pixel];
    for (int y = std::max(row - 1, 0); y < std::min(row + 2, camera.height); ++y) {
      for (int x = std::max(column - 1, 0); x < std::min(column + 2, camera.width); ++x) {
        const float depth = means[y * camera.width + x];
        least = std::min(least, depth > 0 ? depth : least);
      }
    }
    free_depths[pixel] = least;
  }
  std::erase(means, 0.0F);
  if (means.empty()) return;
  const auto middle = means.begin() + std::ssize(means) / 2;
  std::nth_element(means.begin(), middle, means.end());
  range = *middle;
}

bool is_plain(ThreadPool& threads, const CoarseView& view) {
  constexpr int kPlanes = 4;
  constexpr double kMinShareOffPlanes = 0.1;
  constexpr std::size_t kSeeds = 32;
  // As a share of the range. Normals are not compared, since those along a crease fit no plane.
  constexpr float kThickness = 0.02F;
  std::vector<int> left;
  for (int pixel = 0; pixel < pixel_count(view.camera); ++pixel) {
    if (view.surfels[pixel].depth > 0) left.push_back(pixel);
  }
  const auto plane_through = [&](int seed) {
    return [&view, normal = view.surfels[seed].normal, origin = view.points[seed]](int pixel) {
      return std::abs(dot_product(normal, minus(view.points[pixel], origin))) <
             kThickness * view.range;
    };
  };
  for (int plane = 0; plane < kPlanes && !left.empty(); ++plane) {
    const std::size_t stride = 1 + left.size() / kSeeds;
    std::vector<std::pair<std::ptrdiff_t, int>> supports((left.size() - 1) / stride + 1);
    threads.for_each(static_cast<int>(supports.size()), [&](int index) {
      const int seed = left[index * stride];
      supports[index] = {std::ranges::count_if(left, plane_through(seed)), seed};
    });
    std::erase_if(left, plane_through(std::ranges::max(supports).second));
  }
  return static_cast<double>(left.size()) <= kMinShareOffPlanes * view.readings;
}

}  // namespace saccade::detail
