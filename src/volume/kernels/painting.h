// The volume's colour: a second pool with a PackedColor for each voxel, which only those near a
// surface fill. cpu_painting.cpp fuses it on the CPU.
#pragma once

#include "rgbd/kernels/color.h"
#include "volume/kernels/fusion.h"
#include "volume/kernels/samples.h"

BEGIN_SHARED_CODE

// In voxels: how near the fused surface a voxel must be.
CONSTANT float kPaintedReach = 2.0f;
// In voxels, plus the noise: how near the frame's own surface, or else it is hidden.
CONSTANT float kPaintedGap = 3.0f;
// A colour weighs as the pixels that see a patch: this at one metre, and no more at any distance.
CONSTANT float kHeaviestPaint = 32.0f;
// A colour moves a voxel's by at least one part in this many; any less would be lost in rounding.
CONSTANT float kPaintMemory = 7.0f;

DEVICE PackedColor fused_paint(PackedColor paint, PackedColor seen, float depth) {
  const float added = fmaxf(fminf(rintf(kHeaviestPaint / square(depth)), kHeaviestPaint), 1.0f);
  const float weight = color_weight(paint);
  const Point before = unpack_color(paint);
  return pack_color(
      plus(before, scaled(minus(unpack_color(seen), before), added / (weight + added))),
      fmaxf(weight, fminf(weight + added, kPaintMemory * added)));
}

// Runs after integrate_blocks, with the same owners.
KERNEL paint_blocks(const GLOBAL VolumeParams* request, const GLOBAL Motion* motion,
                    const GLOBAL View* placed, const GLOBAL BlockCounts* counts,
                    const GLOBAL Block* visible, const GLOBAL ColorParams* color,
                    const GLOBAL PackedColor* frame, const GLOBAL float* depths,
                    const GLOBAL Voxel* voxels, GLOBAL PackedColor* packed_colors) {
  await_earlier_launches();
  if (has_overflowed(request, counts)) return;
  const Pinhole camera = color->camera;
  const int x = item_id() % 2 * 4;
  const int y = item_id() / 2 % kBlockSide;
  const int z = item_id() / 2 / kBlockSide;
  const float reach = kPaintedReach * request->band.units_per_voxel;
  for (int index = group_id(); index < counts->visible_blocks; index += group_count()) {
    const Block cell = visible[index];
    const int first = voxel_index(cell.slot, x, y, z);
    const VoxelRun run = *(const GLOBAL VoxelRun*)(voxels + first);
    const Lattice lattice = block_lattice(request, placed->grid_from_camera, motion->readout, cell);
    const Point row =
        plus(lattice.first, plus(scaled(lattice.y, (float)y), scaled(lattice.z, (float)z)));
    UNROLL for (int step = 0; step < 4; ++step) {
      const Voxel voxel = run.voxels[step];
      if (voxel == 0 || fabsf((float)voxel_distance(voxel)) > reach) continue;
      const Point at = plus(row, scaled(lattice.x, (float)(x + step)));
      const Pixel pixel = nearest_pixel(camera, at);
      const float depth = depths[pixel.y * camera.width + pixel.x];
      const PackedColor seen = frame[pixel.y * camera.width + pixel.x];
      if (pixel.seen && depth > 0.0f && color_weight(seen) > 0.0f &&
          fabsf(depth - at.z) < kPaintedGap * request->voxel_size + depth_noise(depth)) {
        packed_colors[first + step] = fused_paint(packed_colors[first + step], seen, depth);
      }
    }
  }
}

// The trilinear mean of those of the eight voxels around the point that have colour.
DEVICE PackedColor paint_at(SampleParams request, const GLOBAL Block* table,
                            const GLOBAL PackedColor* packed_colors, Point place) {
  const Point at = minus(scaled(place, 1.0f / request.voxel_size), point(0.5f, 0.5f, 0.5f));
  const bool reachable = fabsf(at.x) + fabsf(at.y) + fabsf(at.z) < kFarthestSample;
  if (!reachable) return 0;
  Point sum = point(0.0f, 0.0f, 0.0f);
  float shares = 0.0f;
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const int x = (int)floorf(at.x) + (corner & 1);
    const int y = (int)floorf(at.y) + (corner >> 1 & 1);
    const int z = (int)floorf(at.z) + (corner >> 2);
    const int slot = table[table_entry(table, request.table_mask, x >> 3, y >> 3, z >> 3)].slot;
    const PackedColor paint = packed_colors[voxel_index(slot, x, y, z)];
    if (color_weight(paint) == 0.0f) continue;
    // A mesh's vertex is on an edge, whose own two voxels may both be bare.
    const float share = (1.0f - fabsf(at.x - (float)x)) * (1.0f - fabsf(at.y - (float)y)) *
                            (1.0f - fabsf(at.z - (float)z)) +
                        1e-4f;
    sum = plus(sum, scaled(unpack_color(paint), share));
    shares += share;
  }
  return shares > 0.0f ? pack_color(scaled(sum, 1.0f / shares), 1.0f) : 0;
}

// A work-item owns one point at a time.
KERNEL read_paints(const GLOBAL SampleParams* request, const GLOBAL Block* table,
                   const GLOBAL PackedColor* packed_colors, const GLOBAL Point* points,
                   GLOBAL PackedColor* samples) {
  await_earlier_launches();
  for (int index = global_id(); index < request->count; index += global_size()) {
    samples[index] = paint_at(*request, table, packed_colors, points[index]);
  }
}

END_SHARED_CODE
