#include "features/surf/cpu_surf.hpp"

#include <algorithm>
#include <array>

#include "features/common/ranking.hpp"
#include "features/surf/cpu_steps.hpp"

namespace saccade::detail {
namespace {

// The rows, columns or keypoints in one task of the thread pool.
constexpr int kBandRows = 32;
constexpr int kStripColumns = 256;
constexpr int kRunKeypoints = 8;

void grow(std::vector<uint>& plane, std::size_t words) {
  plane.resize(std::max(plane.size(), words + kCpuSurfSlack));
}

}  // namespace

void CpuSurf::load(const GreyView& image, const GreyView* mask) {
  layout_.arrange(
      std::array{BatchImage{image.width, image.height, 0, mask != nullptr ? 0 : kNoMask}});
  grow(integral_, layout_.integral_words());
  grow(stacks_, layout_.quad_words());
  integrate(image, false);
  if (mask != nullptr) integrate(*mask, true);
}

void CpuSurf::integrate(const GreyView& view, bool is_mask) {
  const SurfImage& image = layout_.images()[0];
  uint* integral = integral_.data() + (is_mask ? image.mask_integral : image.integral);
  pool_.for_each_run(image.height, kBandRows, [&](int first, int end) {
    sum_along_rows(view, first, end, image.pitch, integral, is_mask ? nullptr : stacks_.data());
  });
  pool_.for_each_run(image.width + 1, kStripColumns,
                     [&](int first, int end) { sum_down_columns(image, first, end, integral); });
}

void CpuSurf::search_octave(int octave) {
  tiles_.clear();
  layout_.add_search_tiles(0, octave, kCpuSurfTileWidth, kCpuSurfTileHeight, tiles_);
  if (tiles_.empty()) return;
  const SurfImage& image = layout_.images()[0];
  DeinterleavedIntegral deinterleaved{integral_.data(), image.pitch};
  if (octave > 0) {
    const int step = 1 << octave;
    const int length = divide_up(image.width + 1, step);
    grow(deinterleaved_, static_cast<std::size_t>(length) * step * (image.height + 1));
    deinterleaved = {deinterleaved_.data(), length * step};
    pool_.for_each_run(image.height + 1, kBandRows, [&](int first, int end) {
      const int width = image.width;
      for (int y = first; y < end; ++y) {
        const uint* from = &integral_[y * image.pitch];
        for (int phase = 0; phase < step; ++phase) {
          uint* to = &deinterleaved_[y * deinterleaved.pitch + phase * length];
          for (int x = phase; x <= width; x += step) *to++ = from[x];
        }
      }
    });
  }
  found_by_tile_.resize(std::max(found_by_tile_.size(), tiles_.size()));
  pool_.for_each(static_cast<int>(tiles_.size()), [&](int tile) {
    found_by_tile_[tile].clear();
    find_blobs_in_tile(layout_, integral_.data(), deinterleaved, tiles_[tile],
                       found_by_tile_[tile]);
  });
  for (const std::vector<Keypoint>& found : std::span(found_by_tile_).first(tiles_.size())) {
    found_.insert(found_.end(), found.begin(), found.end());
  }
}

std::span<const Keypoint> CpuSurf::find() {
  found_.clear();
  for (int octave = 0; octave < layout_.options().octaves; ++octave) search_octave(octave);
  keep_strongest(found_, layout_.options().max_features);
  return found_;
}

void CpuSurf::describe(std::span<Keypoint> keypoints, std::span<float> descriptors,
                       std::span<const int> skipped) {
  order_.clear();
  for (int index = 0; index < static_cast<int>(keypoints.size()); ++index) {
    if (!std::ranges::binary_search(skipped, index)) order_.push_back(index);
  }
  // Keypoints are described band by band, so that a window finds most of its pixels in the cache.
  std::ranges::sort(order_, {}, [&](int index) {
    return std::pair(static_cast<int>(keypoints[index].y) / (2 * kBandRows), keypoints[index].x);
  });
  const std::size_t length = surf_descriptor_length(layout_.options());
  pool_.for_each_run(static_cast<int>(order_.size()), kRunKeypoints, [&](int first, int end) {
    for (const int index : std::span(order_).subspan(first, end - first)) {
      describe_blob(layout_, integral_.data(), stacks_.data(), keypoints[index],
                    &descriptors[index * length]);
    }
  });
}

}  // namespace saccade::detail
