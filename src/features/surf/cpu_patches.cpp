// A keypoint's orientation, patch and descriptor, in SIMD.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "features/surf/cpu_steps.hpp"
#include "features/surf/kernels/patch_maths.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/surf/cpu_patches.cpp"
#include <hwy/foreach_target.h>

#include "features/surf/window_strip-inl.hpp"
#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// The padding lets a vector overrun the last pixel.
using Patch = std::array<float, kSurfPatchPixels + 2 * kLanes>;

float orient(const SurfTables& tables, const SurfImage& image, const uint* integral,
             KernelKeypoint keypoint) {
  const float scale = surf_scale(keypoint.size);
  const int side = wavelet_side(scale);
  const float unit = vote_scale(side);
  // Separate loops let the compiler vectorise all but the scattered accesses.
  std::array<int, kSurfWavelets> offsets;
  std::array<int, kSurfWavelets> xs;
  std::array<int, kSurfWavelets> ys;
  for (int i = 0; i < kSurfWavelets; ++i) {
    offsets[i] = wavelet_corner(&tables, i, image, keypoint, scale, side);
  }
  for (int i = 0; i < kSurfWavelets; ++i) {
    const HaarResponse haar =
        offsets[i] < 0 ? HaarResponse{} : haar_response(integral, offsets[i], image.pitch, side);
    xs[i] = haar.x;
    ys[i] = haar.y;
  }
  for (int i = 0; i < kSurfWavelets; ++i) {
    offsets[i] = orientation_bin({xs[i], ys[i]});
    xs[i] = weighted_vote(xs[i], tables.wavelet_weight[i] * unit);
    ys[i] = weighted_vote(ys[i], tables.wavelet_weight[i] * unit);
  }
  std::array<std::array<int, 2>, kSurfAngleBins> bins{};
  for (int i = 0; i < kSurfWavelets; ++i) {
    bins[offsets[i]][0] += xs[i];
    bins[offsets[i]][1] += ys[i];
  }
  // A sector's sum is the difference of two prefix sums, which may wrap. They go on past a turn.
  constexpr int kWidth = 2 * kSurfSectorRadius + 1;
  std::array<std::array<uint, 2>, kSurfAngleBins + kWidth> before;
  std::array<uint, 2> total{};
  int count = 0;
  const auto add = [&](int first, int end) {
    for (int bin = first; bin < end; ++bin) {
      before[count++] = total;
      total = {total[0] + bins[bin][0], total[1] + bins[bin][1]};
    }
  };
  add(kSurfAngleBins - kSurfSectorRadius, kSurfAngleBins);
  add(0, kSurfAngleBins);
  add(0, kWidth - kSurfSectorRadius);
  const auto sum = [&](int sector, int axis) {
    return static_cast<int>(before[2 * sector + kWidth][axis] - before[2 * sector][axis]);
  };
  std::array<float, kSurfSectors> strengths;
  for (int sector = 0; sector < kSurfSectors; ++sector) {
    strengths[sector] = vote_strength(sum(sector, 0), sum(sector, 1));
  }
  const int best = static_cast<int>(std::ranges::max_element(strengths) - strengths.begin());
  return direction_of(sum(best, 0), -sum(best, 1));
}

/// A value for each of a block's four lanes.
using BlockLanes = std::array<uint, 4>;

/// An edge between two of the patch's pixels: its block, and how much of each lane is before it.
struct PixelEdge {
  int block;
  BlockLanes shares;
};

PixelEdge edge_after(int pixel, int side) {
  const int position = (pixel + 1) * side;
  const int block = (position - 1) / (2 * kSurfPatchSide);
  const uint within = position - block * 2 * kSurfPatchSide;
  const uint left = std::min<uint>(within, kSurfPatchSide);
  return {block, {left, within - left, left, within - left}};
}

Patch reduce_window(const uint* stacks, const SurfImage& image, const SurfWindow& window) {
  const hn::CappedTag<uint, 4> tag;
  constexpr int kStep = hn::MaxLanes(tag);
  const int side = window.side;
  std::array<PixelEdge, kSurfPatchSide> edges;
  for (int pixel = 0; pixel < kSurfPatchSide; ++pixel) edges[pixel] = edge_after(pixel, side);
  // Each row's prefix sums, in 1/21 of a column. They may wrap, but no pixel's sum does.
  std::array<BlockLanes, kSurfPatchSide> totals{};
  std::array<BlockLanes, kSurfPatchPixels> at_edges;
  for (int first = 0, first_edge = 0; first < side; first += WindowStrip::kMaxColumns) {
    const int columns = std::min(WindowStrip::kMaxColumns, side - first);
    const int blocks = divide_up(columns, 2);
    int end_edge = first_edge;
    while (end_edge < kSurfPatchSide && edges[end_edge].block < first / 2 + blocks) ++end_edge;
    WindowStrip strip(stacks, image, window, first, columns);
    HWY_ALIGN_MAX std::array<uint, 2 * WindowStrip::kMaxColumns> sums;
    std::array<uint, 2 * WindowStrip::kMaxColumns> before;
    for (int row = 0; row < kSurfPatchSide; ++row) {
      strip.sum_patch_row(row, reinterpret_cast<int*>(sums.data()));
      for (int lane = 0; lane < 4; lane += kStep) {
        auto total = hn::LoadU(tag, &totals[row][lane]);
        for (int at = lane; at < 4 * blocks; at += 4) {
          hn::StoreU(total, tag, &before[at]);
          total = total + hn::LoadU(tag, &sums[at]);
        }
        hn::StoreU(total, tag, &totals[row][lane]);
        for (int edge = first_edge; edge < end_edge; ++edge) {
          const int at = 4 * edges[edge].block - 2 * first + lane;
          hn::StoreU(hn::LoadU(tag, &before[at]) * hn::Set(tag, kSurfPatchSide) +
                         hn::LoadU(tag, &sums[at]) * hn::LoadU(tag, &edges[edge].shares[lane]),
                     tag, &at_edges[row * kSurfPatchSide + edge][lane]);
        }
      }
    }
    first_edge = end_edge;
  }
  std::array<uint, kSurfPatchPixels> prefixes;
  for (int pixel = 0; pixel < kSurfPatchPixels; ++pixel) {
    const BlockLanes& lanes = at_edges[pixel];
    prefixes[pixel] = lanes[0] + lanes[1] + lanes[2] + lanes[3];
  }
  std::array<int, kSurfPatchPixels> sums;
  for (int row = 0; row < kSurfPatchSide; ++row) {
    uint left = 0;
    for (int pixel = 0; pixel < kSurfPatchSide; ++pixel) {
      const uint right = prefixes[row * kSurfPatchSide + pixel];
      sums[row * window.patch_down + pixel * window.patch_across] = static_cast<int>(right - left);
      left = right;
    }
  }
  Patch patch{};
  for (int pixel = 0; pixel < kSurfPatchPixels; ++pixel) {
    patch[pixel] = patch_pixel(sums[pixel], side);
  }
  return patch;
}

/// The sums of describe_cell, for the four cells that start at row `top`.
template <bool kExtended>
void describe_cell_row(const Patch& patch, const SurfTables& tables, int top, float* values) {
  constexpr int kPerCell = kExtended ? 8 : 4;
  constexpr int kColumns = kSurfPatchSide - 1;
  std::array<float, kColumns + kLanes> column_weights{};
  std::ranges::copy(tables.patch_weight, column_weights.begin());
  std::array<std::array<float, kColumns + kLanes>, kPerCell> column_sums;
  for (int column = 0; column < kColumns; column += kLanes) {
    for (auto& sums : column_sums) store(all(0), &sums[column]);
    const auto add = [&](int value, Floats term) HWY_ATTR {
      store(load(&column_sums[value][column]) + term, &column_sums[value][column]);
    };
    const auto add_split = [&](int value, Floats term, Floats other) HWY_ATTR {
      const Floats negative = where(other < all(0), term);
      add(value, term - negative);
      add(value + 1, hn::Abs(term - negative));
      add(value + 2, negative);
      add(value + 3, hn::Abs(negative));
    };
    for (int row = top; row < top + 5; ++row) {
      const float* at = &patch[row * kSurfPatchSide + column];
      const Floats diagonal = load(at + kSurfPatchSide + 1) - load(at);
      const Floats antidiagonal = load(at + 1) - load(at + kSurfPatchSide);
      const Floats weight = load(&column_weights[column]) * all(tables.patch_weight[row]);
      const Floats dx = (diagonal + antidiagonal) * weight;
      const Floats dy = (diagonal - antidiagonal) * weight;
      if constexpr (kExtended) {
        add_split(0, dx, dy);
        add_split(4, dy, dx);
      } else {
        add(0, dx);
        add(1, dy);
        add(2, hn::Abs(dx));
        add(3, hn::Abs(dy));
      }
    }
  }
  for (int left = 0; left < kColumns; left += 5) {
    for (const auto& sums : column_sums) {
      *values++ = std::accumulate(&sums[left], &sums[left + 5], 0.0F);
    }
  }
}

}  // namespace

HWY_FLATTEN void describe_one_blob(const SurfLayout& layout, const uint* integral,
                                   const uint* stacks, Keypoint& keypoint, float* descriptor) {
  const SurfParams& params = layout.params();
  const SurfImage& image = layout.images()[0];
  auto blob = std::bit_cast<KernelKeypoint>(keypoint);
  keypoint.angle = blob.angle =
      params.upright != 0 ? kSurfUprightAngle : orient(layout.tables(), image, integral, blob);
  const Patch patch = reduce_window(stacks, image, window_of(blob, params.upright));
  const std::span values(descriptor, surf_descriptor_length(layout.options()));
  for (int cell_row = 0; cell_row < 4; ++cell_row) {
    float* to = &values[cell_row * values.size() / 4];
    params.extended != 0 ? describe_cell_row<true>(patch, layout.tables(), 5 * cell_row, to)
                         : describe_cell_row<false>(patch, layout.tables(), 5 * cell_row, to);
  }
  const float factor =
      unit_length_factor(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F));
  for (float& value : values) value *= factor;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(describe_one_blob);

void describe_blob(const SurfLayout& layout, const uint* integral, const uint* stacks,
                   Keypoint& keypoint, float* descriptor) {
  HWY_DYNAMIC_DISPATCH(describe_one_blob)(layout, integral, stacks, keypoint, descriptor);
}

}  // namespace saccade::detail
#endif
