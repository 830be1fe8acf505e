// The integral image, the Hessian responses and their maxima, in SIMD.
#include <algorithm>
#include <array>
#include <bit>

#include "features/surf/cpu_steps.hpp"
#include "features/surf/kernels/blob_maths.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/surf/cpu_blobs.cpp"
#include <hwy/foreach_target.h>

#include "imgproc/integral_image-inl.hpp"
#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// A tile's responses in one layer have a border of one cell, and room for a vector to overrun.
constexpr int kPitch = kCpuSurfTileWidth + 2 + kCpuSurfSlack;
constexpr int kLayerCells = kPitch * (kCpuSurfTileHeight + 2);

struct Cells {
  int left, top, right, bottom;
};

/// The tile's cells, with `border` more all round, that are at least `margin` from the edge.
Cells clipped(const SurfImage& image, SurfTile tile, int border, int margin) {
  return {std::max(tile.x - border, margin), std::max(tile.y - border, margin),
          std::min(tile.x + kCpuSurfTileWidth + border, (image.width >> tile.level) - margin),
          std::min(tile.y + kCpuSurfTileHeight + border, (image.height >> tile.level) - margin)};
}

int offset_in_tile(SurfTile tile, int x, int y) {
  return (y - tile.y + 1) * kPitch + x - tile.x + 1;
}

HWY_INLINE Ints load_integral(const uint* at) {
  return hn::LoadU(kInts, reinterpret_cast<const int*>(at));
}

HWY_INLINE Ints tripled(Ints value) { return value + value + value; }

/// The same arithmetic as hessian_at and blob_response.
void fill_layer(DeinterleavedIntegral deinterleaved, const SurfFilter filter, SurfTile tile,
                Cells cells, float* layer) {
  const int octave = tile.level;
  const auto column = [&](int x) {
    return (x & ((1 << octave) - 1)) * (deinterleaved.pitch >> octave) + (x >> octave);
  };
  const int size = filter.size;
  const int lobe = column(filter.lobe_length);
  const int near = column(filter.inset);
  const int far = column(size - filter.inset);
  const std::array<int, 4> edges{column(filter.outer), column(filter.inner),
                                 column(size - filter.inner), column(size - filter.outer)};
  const auto along = [&](const uint* row) HWY_ATTR {
    return load_integral(row + 3 * lobe) - load_integral(row) -
           tripled(load_integral(row + 2 * lobe) - load_integral(row + lobe));
  };
  const auto between = [&](const uint* row) HWY_ATTR {
    return load_integral(row + far) - load_integral(row + near);
  };
  const auto diagonal = [&](const uint* row) HWY_ATTR {
    return load_integral(row + edges[1]) - load_integral(row + edges[0]) +
           load_integral(row + edges[2]) - load_integral(row + edges[3]);
  };
  const Floats inverse_lobe_area = all(filter.inverse_lobe_area);
  const Floats inverse_box_area = all(filter.inverse_box_area);
  for (int y = cells.top; y < cells.bottom; ++y) {
    const uint* top =
        deinterleaved.integral + ((y - filter.radius) << octave) * deinterleaved.pitch;
    for (int x = cells.left; x < cells.right; x += kLanes) {
      const auto row = [&](int down) {
        return top + down * deinterleaved.pitch + (x - filter.radius);
      };
      const Ints xx = along(row(size - filter.inset)) - along(row(filter.inset));
      const Ints yy =
          between(row(size)) - between(row(0)) -
          tripled(between(row(2 * filter.lobe_length)) - between(row(filter.lobe_length)));
      const Ints xy = diagonal(row(filter.inner)) - diagonal(row(filter.outer)) +
                      diagonal(row(size - filter.inner)) - diagonal(row(size - filter.outer));
      const Floats mixed = to_floats(xy) * inverse_box_area;
      store(hn::MulAdd(all(-kSurfDiagonalWeight) * mixed, mixed,
                       (to_floats(xx) * inverse_lobe_area) * (to_floats(yy) * inverse_lobe_area)),
            layer + offset_in_tile(tile, x, y));
    }
  }
}

HWY_INLINE Floats max_of_three(const float* at) {
  return hn::Max(hn::Max(load(at - 1), load(at)), load(at + 1));
}

HWY_INLINE Floats max_of_neighbors(const float* at) {
  return hn::Max(hn::Max(max_of_three(at - kPitch), max_of_three(at + kPitch)),
                 hn::Max(load(at - 1), load(at + 1)));
}

/// Non-maximum suppression: the lanes of the middle layer that exceed the threshold and all 26
/// neighbours.
HWY_INLINE Mask peaks_at(const std::array<const float*, 3>& layers, int position, float threshold) {
  const Floats value = load(layers[1] + position);
  Mask peaks = value > hn::Max(hn::Max(load(layers[0] + position), load(layers[2] + position)),
                               hn::Max(max_of_neighbors(layers[1] + position), all(threshold)));
  if (none(peaks)) return peaks;
  return hn::And(peaks, value > hn::Max(max_of_neighbors(layers[0] + position),
                                        max_of_neighbors(layers[2] + position)));
}

}  // namespace

void search_blob_tile(const SurfLayout& layout, const uint* integral,
                      DeinterleavedIntegral deinterleaved, SurfTile tile,
                      std::vector<Keypoint>& found) {
  const SurfImage& image = layout.images()[0];
  const SurfFilter* filters = layout.tables().filters[tile.level];
  std::array<std::array<float, kLayerCells>, 3> responses{};
  for (int layer = 0; layer < layout.params().layers + 2; ++layer) {
    const int radius = filters[layer].radius;
    fill_layer(deinterleaved, filters[layer], tile, clipped(image, tile, 1, radius),
               responses[layer % 3].data());
    if (layer < 2) continue;
    const std::array<const float*, 3> layers{responses[(layer + 1) % 3].data(),
                                             responses[(layer + 2) % 3].data(),
                                             responses[layer % 3].data()};
    const auto refine = [&](int x, int y) HWY_ATTR {
      std::array<float, 27> cube;
      for (int i = 0; i < 27; ++i) {
        cube[i] = layers[i / 9][offset_in_tile(tile, x + i % 3 - 1, y + i / 3 % 3 - 1)];
      }
      KernelKeypoint keypoint;
      if (refine_blob(integral, image, filters[layer - 1], tile.level, x, y, cube.data(),
                      &keypoint)) {
        found.push_back(std::bit_cast<Keypoint>(keypoint));
      }
    };
    const Cells cells = clipped(image, tile, 0, radius + 1);
    for (int y = cells.top; y < cells.bottom; ++y) {
      for (int x = cells.left; x < cells.right; x += kLanes) {
        const Mask peaks = peaks_at(layers, offset_in_tile(tile, x, y), layout.params().threshold);
        if (none(peaks)) continue;
        std::array<float, kLanes> flags;
        store(where(peaks, all(1)), flags.data());
        for (int lane = 0; lane < std::min(kLanes, cells.right - x); ++lane) {
          if (flags[lane] != 0) refine(x + lane, y);
        }
      }
    }
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(search_blob_tile);
HWY_EXPORT(integrate_row_range);
HWY_EXPORT(integrate_column_range);

void find_blobs_in_tile(const SurfLayout& layout, const uint* integral,
                        DeinterleavedIntegral deinterleaved, SurfTile tile,
                        std::vector<Keypoint>& found) {
  HWY_DYNAMIC_DISPATCH(search_blob_tile)(layout, integral, deinterleaved, tile, found);
}

void sum_along_rows(const GreyView& view, int first, int end, int pitch, uint* integral,
                    uint* stacks) {
  HWY_DYNAMIC_DISPATCH(integrate_row_range)(view, first, end, pitch, integral, stacks);
}

void sum_down_columns(const SurfImage& image, int first, int end, uint* integral) {
  HWY_DYNAMIC_DISPATCH(integrate_column_range)(image.height, image.pitch, first, end, integral);
}

}  // namespace saccade::detail
#endif
