// integrate_colors of kernels/color_fusion.h on the CPU.
#include "volume/cpu_passes.hpp"
#include "volume/kernels/color_fusion.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "volume/cpu_color_fusion.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "rgbd/color-inl.hpp"
#include "runtime/cpu/runs-inl.hpp"
#include "volume/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

HWY_INLINE Mask are_near_surface(const Voxel* stored, Floats max_distance) {
  const Ints voxels = hn::Load(kInts, stored);
  return hn::AndNot(is_zero(voxels), hn::Abs(voxel_distances(voxels)) <= max_distance);
}

HWY_INLINE Ints fused_colors(Ints packed_colors, Ints seen, Floats depth) {
  const Floats added =
      hn::Clamp(hn::Round(all(kMaxColorWeight) / squared(depth)), all(1.0F), all(kMaxColorWeight));
  const Floats weight = color_weights(packed_colors);
  return pack_colors(
      lerp_colors(unpack_colors(packed_colors), unpack_colors(seen), added / (weight + added)),
      hn::Max(weight, hn::Min(weight + added, all(kMaxColorWeightRatio) * added)));
}

HWY_INLINE void integrate_block_colors(const CpuView& view, const CpuColor& color,
                                       const Block& cell, const Voxel* voxels,
                                       int* HWY_RESTRICT packed_colors) {
  const Floats max_distance = all(kColorBandWidth * view.params.truncation.units_per_voxel);
  // The vectors that have work are listed first, since no branch on that could be predicted.
  int firsts[kBlockVoxels / kLanes];
  int count = 0;
  for (int first = 0; first < kBlockVoxels; first += kLanes) {
    firsts[count] = first;
    count += none(are_near_surface(voxels + first, max_distance)) ? 0 : 1;
  }
  if (count == 0) return;

  const Pinhole camera = color.camera();
  const VoxelLattice lattice =
      block_lattice(&view.params, view.grid_from_camera, view.readout, cell);
  const Points origin = homogeneous(camera, all(lattice.first));
  const Points along_x = homogeneous(camera, all(lattice.x));
  const Points along_y = homogeneous(camera, all(lattice.y));
  const Points along_z = homogeneous(camera, all(lattice.z));
  const Floats tolerance = all(kOcclusionTolerance * view.params.voxel_size);
  int offsets[kBlockVoxels];
  float depths[kBlockVoxels];  // 0 for a voxel that takes no colour.
  for (const int first : std::span(firsts, count)) {
    hwy::Prefetch(packed_colors + first);
    const Ints index = counting_from(first);
    const Points at = origin + along_x * to_floats(hn::And(index, all_ints(7))) +
                      along_y * to_floats(hn::And(hn::ShiftRight<3>(index), all_ints(7))) +
                      along_z * to_floats(hn::ShiftRight<6>(index));
    const Pixels pixels = nearest_pixels(camera, at);
    store(hn::ShiftLeft<1>(pixels.y * all_ints(camera.width) + pixels.x), offsets + first);
    store(where(all_of(pixels.seen, are_near_surface(voxels + first, max_distance)), at.z),
          depths + first);
  }
  const auto* frame = reinterpret_cast<const float*>(color.color_depths());
  for (const int first : std::span(firsts, count)) {
    const Runs pixels = runs_at(frame, offsets + first);
    const Ints seen = hn::BitCast(kInts, pixels.first);
    const Floats depth = pixels.second;
    const Floats z = load(depths + first);
    const Mask touched = all_of(hn::Min(hn::Min(depth, z), color_weights(seen)) > all(0.0F),
                                hn::Abs(depth - z) < tolerance + depth_noise(depth));
    const Ints before = load(packed_colors + first);
    store(hn::IfThenElse(hn::RebindMask(kInts, touched), fused_colors(before, seen, depth), before),
          packed_colors + first);
  }
}

void fuse_colors(const CpuView view, const CpuColor& color, std::span<const Block> cells,
                 PackedColor* packed_colors) {
  for (const Block& cell : cells) {
    const std::ptrdiff_t first = std::ptrdiff_t{cell.slot} * kBlockVoxels;
    integrate_block_colors(view, color, cell, view.voxels + first,
                           reinterpret_cast<int*>(packed_colors + first));
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(fuse_colors);

void integrate_cell_colors(const CpuView& view, const CpuColor& color, std::span<const Block> cells,
                           PackedColor* packed_colors) {
  HWY_DYNAMIC_DISPATCH(fuse_colors)(view, color, cells, packed_colors);
}

}  // namespace saccade::detail
#endif
