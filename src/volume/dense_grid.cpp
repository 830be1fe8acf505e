#include "volume/dense_grid.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "volume/kernels/samples.h"

namespace saccade::detail {
namespace {

// The exported value at the truncation distance, which unseen cells get too.
constexpr std::int16_t kTruncated = 32766;

/// The pool's hash table and voxels, in host memory.
struct HostMap {
  std::span<const Block> table;
  const Voxel* voxels = nullptr;
};

/// Where a cell's centre is along one axis: `fraction` of the way from voxel `low` to the next.
struct Tap {
  int low = 0;
  float fraction = 0;

  [[nodiscard]] int nearest() const { return low + static_cast<int>(fraction > 0.5F); }
  [[nodiscard]] float weight(int step) const { return step == 0 ? 1 - fraction : fraction; }
};

std::vector<Tap> taps_along(double low, double high, int cells, double voxel_size) {
  // Positions snap to 1/1024 of a voxel, so that cells that coincide with voxels take their exact
  // values.
  constexpr double kSnap = 1024;
  std::vector<Tap> taps(cells);
  for (int cell = 0; cell < cells; ++cell) {
    const double centre = (low + (high - low) * (cell + 0.5) / cells) / voxel_size - 0.5;
    const double at =
        std::round(std::clamp<double>(centre, -kMaxSampleDistance, kMaxSampleDistance) * kSnap) /
        kSnap;
    taps[cell] = {static_cast<int>(std::floor(at)), static_cast<float>(at - std::floor(at))};
  }
  return taps;
}

/// The cells whose nearest voxel is in that block: the first, and the one after the last.
std::array<std::size_t, 2> cells_in(const std::vector<Tap>& taps, int block) {
  const auto first_from = [&](int wanted) -> std::size_t {
    const auto is_before = [&](const Tap& tap) { return tap.nearest() >> 3 < wanted; };
    return std::partition_point(taps.begin(), taps.end(), is_before) - taps.begin();
  };
  return {first_from(block), first_from(block + 1)};
}

/// Interpolates trilinearly over those of the eight voxels that have been seen. The cell is unseen
/// if the nearest is.
std::int16_t cell_value(const HostMap& map, const Block& block, Tap x, Tap y, Tap z) {
  if (map.voxels[voxel_index(block.slot, x.nearest(), y.nearest(), z.nearest())] == 0) {
    return kTruncated;
  }
  const int mask = static_cast<int>(map.table.size()) - 1;
  float sum = 0;
  float weight_sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const int dx = corner & 1;
    const int dy = corner >> 1 & 1;
    const int dz = corner >> 2;
    const float weight = x.weight(dx) * y.weight(dy) * z.weight(dz);
    if (weight == 0) continue;
    const Voxel voxel =
        look_up_voxel(map.table.data(), mask, map.voxels, x.low + dx, y.low + dy, z.low + dz);
    if (voxel == 0) continue;
    sum += weight * static_cast<float>(voxel_distance(voxel));
    weight_sum += weight;
  }
  return static_cast<std::int16_t>(std::lrint(sum / weight_sum / kUnitsInBand * kTruncated));
}

}  // namespace

std::vector<std::int16_t> fill_dense_grid(VoxelPool& pool, const Box& box,
                                          const std::array<int, 3>& resolution) {
  std::vector<Voxel> staging;
  const HostMap map{pool.hash_table(), pool.host_voxels(staging)};
  const float voxel_size = pool.options().voxel_size;
  const std::vector<Tap> xs = taps_along(box.low.x, box.high.x, resolution[0], voxel_size);
  const std::vector<Tap> ys = taps_along(box.low.y, box.high.y, resolution[1], voxel_size);
  const std::vector<Tap> zs = taps_along(box.low.z, box.high.z, resolution[2], voxel_size);
  std::vector<std::int16_t> grid(xs.size() * ys.size() * zs.size(), kTruncated);
  pool.threads().for_each(static_cast<int>(map.table.size()), [&](int entry) {
    const Block& block = map.table[entry];
    if (block.slot == kEmptySlot) return;
    const auto [first_x, end_x] = cells_in(xs, block.x);
    const auto [first_y, end_y] = cells_in(ys, block.y);
    const auto [first_z, end_z] = cells_in(zs, block.z);
    for (std::size_t z = first_z; z < end_z; ++z) {
      for (std::size_t y = first_y; y < end_y; ++y) {
        for (std::size_t x = first_x; x < end_x; ++x) {
          grid[(z * ys.size() + y) * xs.size() + x] = cell_value(map, block, xs[x], ys[y], zs[z]);
        }
      }
    }
  });
  return grid;
}

}  // namespace saccade::detail
