// SIFT's workspace and tasks on the CPU.
#include <algorithm>

#include "features/common/ranking.hpp"
#include "features/sift/cpu_steps.hpp"
#include "features/sift/engine.hpp"
#include "features/sift/kernels/extremum_maths.h"
#include "runtime/cpu/large_vector.hpp"

namespace saccade::detail {
namespace {

// The rows or keypoints in one task of the thread pool.
constexpr int kBandRows = 32;
constexpr int kRunKeypoints = 32;

class CpuSift final : public SiftEngine {
 public:
  CpuSift(ThreadPool& pool, const SiftLayout& layout) : pool_(pool), layout_(layout) {}

  std::span<const BatchImage> load(std::span<const GreyView> images,
                                   std::span<const GreyView> masks) override {
    image_ = images[0];
    mask_ = mask_of(masks, 0);
    size_ = {image_.width, image_.height};
    return {&size_, 1};
  }

  void detect(const SiftPass& pass, FeaturePool& pool, std::span<Features> features) override {
    reserve(pass);
    found_.clear();
    for (const SiftLevel& level : pass.levels) {
      build(level);
      search(level);
    }
    // Two extrema that were placed on the same sample gave the same keypoints.
    std::ranges::sort(found_, [](const Keypoint& a, const Keypoint& b) { return precedes(a, b); });
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    const int count = kept_count(found_.size(), layout_.options().max_features);
    const FeatureBlock block = pool.acquire(count, 0);
    std::copy_n(found_.begin(), count, block.keypoints.begin());
    describe_built(pass, block);
    features[0] = pool.publish(block, 0, count);
  }

  void describe(const SiftPass& pass, const FeatureBlock& block) override {
    reserve(pass);
    for (const SiftLevel& level : pass.levels) build(level);
    describe_built(pass, block);
  }

 private:
  struct Band {
    std::vector<SiftExtremum> extrema;
    std::vector<Keypoint> keypoints;
  };

  void reserve(const SiftPass& pass) {
    const std::size_t floats = pass.floats + kCpuSiftSlack;
    if (pyramid_.size() < floats) regrow(pyramid_, floats, 0);
  }

  float* plane_of(const SiftLevel& level, int plane) {
    return &pyramid_[sift_sample(&level, 0, 0, plane)];
  }

  void build(const SiftLevel& level) {
    const SiftParams& params = layout_.params();
    if (level.source == kSiftFromImage) {
      pool_.for_each_run(level.rows, kBandRows, [&](int first, int end) {
        load_sift_rows(image_, level, params.precise_upscale != 0, first, end,
                       plane_of(level, sift_plane_before(0, params.layers)));
      });
    } else if (level.source == kSiftFromSeed) {
      std::copy_n(&pyramid_[level.seed + level.top * level.pitch], level.plane_size,
                  plane_of(level, 0));
    }
    for (int plane = level.source == kSiftFromImage ? 0 : 1; plane < layout_.planes(); ++plane) {
      pool_.for_each_run(level.rows, kBandRows, [&](int first, int end) {
        blur_sift_rows(level, layout_.blurs()[sift_blur_index(level.octave, plane)],
                       plane_of(level, sift_plane_before(plane, params.layers)), first, end,
                       plane_of(level, plane));
        if (plane == params.layers && level.next >= 0) start_next_octave(level, first, end);
      });
    }
  }

  void start_next_octave(const SiftLevel& level, int first, int end) {
    const int width = level.width / 2;
    for (int y = std::max(first, level.first_row); y < std::min(end, level.end_row); ++y) {
      const int row = level.top + y;
      if (row % 2 != 0 || row / 2 >= level.next_rows) continue;
      const float* from = plane_of(level, layout_.params().layers) + y * level.pitch;
      float* to = &pyramid_[level.next + row / 2 * level.next_pitch];
      for (int x = 0; x < width; ++x) to[x] = from[2 * x];
    }
  }

  [[nodiscard]] bool is_allowed(const KernelKeypoint& keypoint) const {
    return mask_ == nullptr || row_of(*mask_, mask_pixel(keypoint.y))[mask_pixel(keypoint.x)] != 0;
  }

  void search(const SiftLevel& level) {
    const int top = first_search_row(&level);
    const int rows = std::max(end_search_row(&level) - top, 0);
    const std::size_t count = divide_up(rows, kBandRows);
    bands_.resize(std::max(bands_.size(), count));
    pool_.for_each_run(rows, kBandRows, [&](int first, int end) {
      Band& band = bands_[first / kBandRows];
      band.extrema.clear();
      band.keypoints.clear();
      find_sift_extrema(layout_.params(), level, pyramid_.data(), top + first, top + end,
                        band.extrema);
      for (const SiftExtremum& extremum : band.extrema) {
        if (!is_allowed(extremum.keypoint)) continue;
        orient_sift_extremum(level, pyramid_.data(), extremum, band.keypoints);
      }
    });
    for (const Band& band : std::span(bands_).first(count)) {
      found_.insert(found_.end(), band.keypoints.begin(), band.keypoints.end());
    }
  }

  void describe_built(const SiftPass& pass, const FeatureBlock& block) {
    const auto level_of = [&](const Keypoint& keypoint) -> const SiftLevel& {
      return pass.levels[sift_octave_of(keypoint.octave) - pass.levels[0].octave];
    };
    // Keypoints are described band by band of each plane, so that a window finds most of its pixels
    // in the cache.
    order_.clear();
    for (int row = 0; row < std::ssize(block.keypoints); ++row) {
      const Keypoint& keypoint = block.keypoints[row];
      const SiftLevel& level = level_of(keypoint);
      const float to_octave = power_of_two(-level.octave);
      const int band = (static_cast<int>(keypoint.y * to_octave) - level.top) / kBandRows;
      order_.emplace_back(sift_sample(&level, static_cast<int>(keypoint.x * to_octave),
                                      band * kBandRows, sift_layer_of(keypoint.octave)),
                          row);
    }
    std::ranges::sort(order_);
    pool_.for_each_run(static_cast<int>(order_.size()), kRunKeypoints, [&](int first, int end) {
      for (int index = first; index < end; ++index) {
        const std::size_t row = order_[index].second;
        describe_sift_keypoint(level_of(block.keypoints[row]), pyramid_.data(),
                               block.keypoints[row], layout_.options().root,
                               &block.floats()[row * kSiftLength]);
      }
    });
  }

  ThreadPool& pool_;
  const SiftLayout& layout_;
  GreyView image_;
  const GreyView* mask_ = nullptr;
  BatchImage size_;
  LargeVector<float> pyramid_;
  std::vector<Band> bands_;
  std::vector<Keypoint> found_;
  std::vector<std::pair<int, int>> order_;
};

}  // namespace

std::unique_ptr<SiftEngine> make_cpu_sift(ThreadPool& pool, const SiftLayout& layout) {
  return std::make_unique<CpuSift>(pool, layout);
}

}  // namespace saccade::detail
