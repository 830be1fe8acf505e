// The volume's colour: a second pool with a Paint for each voxel, which only those near a surface
// fill. cpu_painting.cpp fuses it on the CPU.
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

DEVICE Paint fused_paint(Paint paint, Paint seen, float depth) {
  const float added = fmaxf(fminf(rintf(kHeaviestPaint / square(depth)), kHeaviestPaint), 1.0f);
  const float weight = paint_weight(paint);
  const Point before = paint_color(paint);
  return make_paint(
      plus(before, scaled(minus(paint_color(seen), before), added / (weight + added))),
      fmaxf(weight, fminf(weight + added, kPaintMemory * added)));
}

// Runs after integrate_blocks, with the same owners.
KERNEL paint_blocks(const GLOBAL ViewRequest* request, const GLOBAL Motion* motion,
                    const GLOBAL View* placed, const GLOBAL BlockCounts* counts,
                    const GLOBAL Block* visible, const GLOBAL ColorRequest* color,
                    const GLOBAL Paint* frame, const GLOBAL float* depths,
                    const GLOBAL Voxel* voxels, GLOBAL Paint* paints) {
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
      const Paint seen = frame[pixel.y * camera.width + pixel.x];
      if (pixel.seen && depth > 0.0f && paint_weight(seen) > 0.0f &&
          fabsf(depth - at.z) < kPaintedGap * request->voxel_size + depth_noise(depth)) {
        paints[first + step] = fused_paint(paints[first + step], seen, depth);
      }
    }
  }
}

// The trilinear mean of those of the eight voxels around the point that have colour.
DEVICE Paint paint_at(SampleRequest request, const GLOBAL Block* table, const GLOBAL Paint* paints,
                      Point place) {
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
    const Paint paint = paints[voxel_index(slot, x, y, z)];
    if (paint_weight(paint) == 0.0f) continue;
    // A mesh's vertex is on an edge, whose own two voxels may both be bare.
    const float share = (1.0f - fabsf(at.x - (float)x)) * (1.0f - fabsf(at.y - (float)y)) *
                            (1.0f - fabsf(at.z - (float)z)) +
                        1e-4f;
    sum = plus(sum, scaled(paint_color(paint), share));
    shares += share;
  }
  return shares > 0.0f ? make_paint(scaled(sum, 1.0f / shares), 1.0f) : 0;
}

// A work-item owns one point at a time.
KERNEL read_paints(const GLOBAL SampleRequest* request, const GLOBAL Block* table,
                   const GLOBAL Paint* paints, const GLOBAL Point* points, GLOBAL Paint* samples) {
  await_earlier_launches();
  for (int index = global_id(); index < request->count; index += global_size()) {
    samples[index] = paint_at(*request, table, paints, points[index]);
  }
}

END_SHARED_CODE
