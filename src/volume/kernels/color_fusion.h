// Colour fusion and sampling. The pool has a PackedColor for each voxel, which only those near a
// surface fill. cpu_color_fusion.cpp fuses it on the CPU.
#pragma once

#include "rgbd/kernels/color.h"
#include "volume/kernels/fusion.h"
#include "volume/kernels/samples.h"

BEGIN_SHARED_CODE

// A voxel takes colour only within this many voxels of the fused surface.
CONSTANT float kColorBandWidth = 2.0f;
// The visibility test: a voxel takes no colour if it is farther from the frame's own surface than
// this many voxels plus the sensor's noise.
CONSTANT float kOcclusionTolerance = 3.0f;
// A pixel's weight follows the number of pixels that see a patch: it is this / depth^2, with the
// depth in metres, clamped between 1 and this.
CONSTANT float kMaxColorWeight = 32.0f;
// A pixel raises a voxel's colour weight to at most this multiple of its own. With more, updates
// would be lost in rounding to 8 bits.
CONSTANT float kMaxColorWeightRatio = 7.0f;

DEVICE PackedColor fused_color(PackedColor stored, PackedColor seen, float depth) {
  const float added = fmaxf(fminf(rintf(kMaxColorWeight / square(depth)), kMaxColorWeight), 1.0f);
  const float weight = color_weight(stored);
  const Point before = unpack_color(stored);
  return pack_color(
      plus(before, scaled(minus(unpack_color(seen), before), added / (weight + added))),
      fmaxf(weight, fminf(weight + added, kMaxColorWeightRatio * added)));
}

// A group owns one visible block at a time, and a work-item four voxels along x, as in
// integrate_blocks, which must run first.
KERNEL integrate_colors(const GLOBAL VolumeParams* params, const GLOBAL Motion* motion,
                        const GLOBAL GridPlacement* placement, const GLOBAL BlockCounts* counts,
                        const GLOBAL Block* visible, const GLOBAL ColorParams* color,
                        const GLOBAL PackedColor* frame, const GLOBAL float* depths,
                        const GLOBAL Voxel* voxels, GLOBAL PackedColor* packed_colors) {
  await_earlier_launches();
  if (has_overflowed(params, counts)) return;
  const Pinhole camera = color->camera;
  const int x = item_id() % 2 * 4;
  const int y = item_id() / 2 % kBlockSide;
  const float max_distance = kColorBandWidth * params->truncation.units_per_voxel;
  for (int part = group_id(); part < counts->visible_blocks * kBlockParts; part += group_count()) {
    const int quad = role_id(part % kBlockParts);
    const int z = quad / 2 / kBlockSide;
    const Block cell = visible[part / kBlockParts];
    const int first = voxel_index(cell.slot, x, y, z);
    const VoxelQuad distances = *(const GLOBAL VoxelQuad*)(voxels + first);
    const VoxelLattice lattice =
        block_lattice(params, placement->grid_from_camera, motion->readout, cell);
    const Point row =
        plus(lattice.first, plus(scaled(lattice.y, (float)y), scaled(lattice.z, (float)z)));
    UNROLL for (int step = 0; step < 4; ++step) {
      const Voxel voxel = distances.voxels[step];
      if (voxel == 0 || fabsf((float)voxel_distance(voxel)) > max_distance) continue;
      const Point at = plus(row, scaled(lattice.x, (float)(x + step)));
      const Pixel pixel = nearest_pixel(camera, at);
      const float depth = depths[pixel.y * camera.width + pixel.x];
      const PackedColor seen = frame[pixel.y * camera.width + pixel.x];
      if (pixel.seen && depth > 0.0f && color_weight(seen) > 0.0f &&
          fabsf(depth - at.z) < kOcclusionTolerance * params->voxel_size + depth_noise(depth)) {
        packed_colors[first + step] = fused_color(packed_colors[first + step], seen, depth);
      }
    }
  }
}

// The trilinear mean of those of the eight voxels around the point that have colour.
DEVICE PackedColor sample_color_at(SampleParams params, const GLOBAL Block* table,
                                   const GLOBAL PackedColor* packed_colors, Point position) {
  const Point at = minus(scaled(position, 1.0f / params.voxel_size), point(0.5f, 0.5f, 0.5f));
  const bool in_range = fabsf(at.x) + fabsf(at.y) + fabsf(at.z) < kMaxSampleDistance;
  if (!in_range) return 0;
  Point sum = point(0.0f, 0.0f, 0.0f);
  float weight_sum = 0.0f;
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const int x = (int)floorf(at.x) + (corner & 1);
    const int y = (int)floorf(at.y) + (corner >> 1 & 1);
    const int z = (int)floorf(at.z) + (corner >> 2);
    const int slot = table[find_hash_entry(table, params.table_mask, x >> 3, y >> 3, z >> 3)].slot;
    const PackedColor color = packed_colors[voxel_index(slot, x, y, z)];
    if (color_weight(color) == 0.0f) continue;
    // A mesh's vertex is on an edge, whose own two voxels may both lack colour, so every corner
    // gets a little weight. Past 2^24 voxels a coordinate rounds, which could make that weight
    // negative.
    const float weight = fabsf((1.0f - fabsf(at.x - (float)x)) * (1.0f - fabsf(at.y - (float)y)) *
                               (1.0f - fabsf(at.z - (float)z))) +
                         1e-4f;
    sum = plus(sum, scaled(unpack_color(color), weight));
    weight_sum += weight;
  }
  return weight_sum > 0.0f ? pack_color(scaled(sum, 1.0f / weight_sum), 1.0f) : 0;
}

// A work-item owns one point at a time.
KERNEL sample_color_field(const GLOBAL SampleParams* params, const GLOBAL Block* table,
                          const GLOBAL PackedColor* packed_colors, const GLOBAL Point* points,
                          GLOBAL PackedColor* samples) {
  await_earlier_launches();
  for (int index = global_id(); index < params->count; index += global_size()) {
    samples[index] = sample_color_at(*params, table, packed_colors, points[index]);
  }
}

END_SHARED_CODE
