// Lucas-Kanade on the CPU. A vector holds a row of a patch, or part of one.
#include <algorithm>
#include <numeric>

#include "flow/sparse/byte_pyramid.hpp"
#include "flow/sparse/engines.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flow/sparse/cpu_tracks.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

struct Patch {
  std::array<const BytePyramid*, 2> frames;
  alignas(64) float weight[kTrackSide][kTrackSide], value[kTrackSide][kTrackSide],
      across[kTrackSide][kTrackSide], down[kTrackSide][kTrackSide];
};

HWY_INLINE Floats pixels_at(const std::uint8_t* first) {
  constexpr hn::Rebind<std::uint8_t, hn::ScalableTag<float>> kBytes;
  return to_floats(hn::PromoteTo(kInts, hn::LoadU(kBytes, first)));
}

HWY_INLINE TemplateSums load_template(Patch* patch, int frame, int level, PatchPlace place) {
  const PaddedLevel& image = (*patch->frames[frame])[level];
  const std::ptrdiff_t pitch = image.pitch();
  alignas(64) std::array<float, kTrackSide> column_weights{};
  alignas(64) std::array<float, kTrackSide> row_weights{};
  for (int index = 0; index < kTrackSide; ++index) {
    column_weights[index] = patch_weight(index, place.first_column, place.end_column);
    row_weights[index] = patch_weight(index, place.first_row, place.end_row);
  }
  Floats sums[10];
  for (Floats& sum : sums) sum = all(0);
  for (int column = 0; column < kTrackSide; column += kLanes) {
    const std::uint8_t* at = image.at(place.left + column, place.top);
    const Floats column_weight = load(&column_weights[column]);
    Floats above = pixels_at(at - pitch);
    Floats value = pixels_at(at);
    for (int row = 0; row < kTrackSide; ++row, at += pitch) {
      const Floats below = pixels_at(at + pitch);
      const Floats weight = column_weight * all(row_weights[row]);
      // These are twice the gradients, which the sums make up for.
      const Floats across = pixels_at(at + 1) - pixels_at(at - 1);
      const Floats down = below - above;
      store(weight, &patch->weight[row][column]);
      store(value, &patch->value[row][column]);
      store(across, &patch->across[row][column]);
      store(down, &patch->down[row][column]);
      const Floats t = weight * value;
      const Floats x = weight * across;
      const Floats y = weight * down;
      sums[0] += weight;
      sums[1] += t;
      sums[2] += x;
      sums[3] += y;
      sums[4] = hn::MulAdd(t, value, sums[4]);
      sums[5] = hn::MulAdd(t, across, sums[5]);
      sums[6] = hn::MulAdd(t, down, sums[6]);
      sums[7] = hn::MulAdd(x, across, sums[7]);
      sums[8] = hn::MulAdd(x, down, sums[8]);
      sums[9] = hn::MulAdd(y, down, sums[9]);
      above = value;
      value = below;
    }
  }
  return {sum_of(sums[0]),     sum_of(sums[1]),     sum_of(sums[2]) / 2, sum_of(sums[3]) / 2,
          sum_of(sums[4]),     sum_of(sums[5]) / 2, sum_of(sums[6]) / 2, sum_of(sums[7]) / 4,
          sum_of(sums[8]) / 4, sum_of(sums[9]) / 4};
}

HWY_INLINE WindowSums sum_window(const Patch* patch, int frame, int level, float left, float top) {
  const PaddedLevel& image = (*patch->frames[frame])[level];
  const std::ptrdiff_t pitch = image.pitch();
  const Floats rightwards = all(left - std::floor(left));
  const Floats downwards = all(top - std::floor(top));
  const auto along = [&](const std::uint8_t* at) HWY_ATTR {
    const Floats near = pixels_at(at);
    return hn::MulAdd(rightwards, pixels_at(at + 1) - near, near);
  };
  Floats sums[5];
  for (Floats& sum : sums) sum = all(0);
  for (int column = 0; column < kTrackSide; column += kLanes) {
    const std::uint8_t* at =
        image.at(static_cast<int>(std::floor(left)) + column, static_cast<int>(std::floor(top)));
    Floats upper = along(at);
    for (int row = 0; row < kTrackSide; ++row) {
      at += pitch;
      const Floats lower = along(at);
      const Floats value = hn::MulAdd(downwards, lower - upper, upper);
      const Floats weighted = value * load(&patch->weight[row][column]);
      sums[0] += weighted;
      sums[1] = hn::MulAdd(weighted, value, sums[1]);
      sums[2] = hn::MulAdd(weighted, load(&patch->value[row][column]), sums[2]);
      sums[3] = hn::MulAdd(weighted, load(&patch->across[row][column]), sums[3]);
      sums[4] = hn::MulAdd(weighted, load(&patch->down[row][column]), sums[4]);
      upper = lower;
    }
  }
  return {sum_of(sums[0]), sum_of(sums[1]), sum_of(sums[2]), sum_of(sums[3]) / 2,
          sum_of(sums[4]) / 2};
}

#include "flow/sparse/kernels/lucas_kanade.h"

void follow_run(const PointTrackParams& params, const BytePyramid& first, const BytePyramid& second,
                std::span<const TrackStart> starts, std::span<const int> order, TrackEnd* ends) {
  Patch patch;  // NOLINT(*-member-init): load_template() fills it.
  patch.frames = {&first, &second};
  for (const int index : order) ends[index] = follow_point(&patch, &params, starts[index]);
}

/// The rows may be read from one pixel before their start.
void halve_row(const std::uint8_t* __restrict top, std::ptrdiff_t pitch, int width,
               std::uint16_t* __restrict columns, std::uint8_t* __restrict halved) {
  for (int x = 0; x < 2 * width + 2; ++x) {
    columns[x] =
        top[x - 1] + 3 * (top[pitch + x - 1] + top[2 * pitch + x - 1]) + top[3 * pitch + x - 1];
  }
  for (int x = 0; x < width; ++x) {
    const auto sum = static_cast<std::uint16_t>(
        columns[2 * x] + 3 * (columns[2 * x + 1] + columns[2 * x + 2]) + columns[2 * x + 3] + 32);
    halved[x] = static_cast<std::uint8_t>(sum >> 6);
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(follow_run);
HWY_EXPORT(halve_row);

namespace {

// The rows or points in one task of the thread pool.
constexpr int kPyramidBandRows = 64;
constexpr int kRunPoints = 32;
// Points are followed in stripes of 2^this many rows, so that neighbours share the cache.
constexpr int kStripeShift = 5;

void pad_row(PaddedLevel& level, int y) {
  constexpr int kPadding = PaddedLevel::kPadding;
  std::fill_n(level.at(-kPadding, y), kPadding, *level.at(0, y));
  std::fill_n(level.at(level.width, y), kPadding, *level.at(level.width - 1, y));
  for (int step = 1; step <= kPadding && (y == 0 || y == level.height - 1); ++step) {
    const std::uint8_t* row = level.at(-kPadding, y);
    if (y == 0) std::copy_n(row, level.pitch(), level.at(-kPadding, -step));
    if (y == level.height - 1) std::copy_n(row, level.pitch(), level.at(-kPadding, y + step));
  }
}

class CpuTracks final : public TrackEngine {
 public:
  explicit CpuTracks(ThreadPool& pool) : pool_(pool) {}

  void track(const PointTrackParams& params, const GreyView* first, const GreyView& second,
             std::span<const TrackStart> starts, std::span<TrackEnd> ends) override {
    if (first != nullptr) build(*first, params.levels, latest_);
    build(second, params.levels, spare_);
    sort_by_stripe(starts, params.height);
    pool_.for_each_run(static_cast<int>(starts.size()), kRunPoints, [&](int start, int end) {
      HWY_DYNAMIC_DISPATCH(follow_run)
      (params, latest_, spare_, starts, std::span(order_).subspan(start, end - start), ends.data());
    });
    std::swap(latest_, spare_);
  }

  void drop_second_frame() override { std::swap(latest_, spare_); }

 private:
  void build(const GreyView& frame, int levels, BytePyramid& pyramid) {
    for (int index = 0; index < levels; ++index) {
      PaddedLevel& level = pyramid[index];
      level.width = frame.width >> index;
      level.height = frame.height >> index;
      level.bytes.resize(level.pitch() * (level.height + 2 * PaddedLevel::kPadding));
      pool_.for_each_run(level.height, kPyramidBandRows, [&](int top, int end) {
        std::vector<std::uint16_t> columns(index > 0 ? 2 * level.width + 2 : 0);
        for (int y = top; y < end; ++y) {
          if (index == 0) {
            std::copy_n(row_of(frame, y), level.width, level.at(0, y));
          } else {
            const PaddedLevel& finer = pyramid[index - 1];
            HWY_DYNAMIC_DISPATCH(halve_row)
            (finer.at(0, 2 * y - 1), finer.pitch(), level.width, columns.data(), level.at(0, y));
          }
          pad_row(level, y);
        }
      });
    }
  }

  void sort_by_stripe(std::span<const TrackStart> starts, int height) {
    const auto stripe_of = [&](const TrackStart& start) {
      return static_cast<int>(fminf(fmaxf(start.y, 0), static_cast<float>(height))) >> kStripeShift;
    };
    std::vector<int> ends((height >> kStripeShift) + 2);
    for (const TrackStart& start : starts) ++ends[stripe_of(start) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    order_.resize(starts.size());
    for (int index = 0; const TrackStart& start : starts)
      order_[ends[stripe_of(start)]++] = index++;
  }

  ThreadPool& pool_;
  BytePyramid latest_;
  BytePyramid spare_;
  std::vector<int> order_;
};

}  // namespace

std::unique_ptr<TrackEngine> make_cpu_tracks(ThreadPool& pool) {
  return std::make_unique<CpuTracks>(pool);
}

}  // namespace saccade::detail
#endif
