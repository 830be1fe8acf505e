// kernels/raycast.h on the CPU.
//
// Rays take very different numbers of steps, and each step waits for two dependent loads. So a
// batch of rays takes one step together, and those that go on are compacted for the next: lanes
// stay full, and the loads of different vectors overlap.
#include <array>

#include "volume/cpu_passes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "volume/cpu_raycast.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "runtime/cpu/packer-inl.hpp"
#include "volume/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

constexpr int kBatchRays = kRayBatchColumns * kBandRows;

/// Rays as a structure of arrays, compacted at the front. A vector can be stored or loaded at any
/// of them.
struct RayList {
  using Column = std::array<float, kBatchRays + kLanes>;
  Column x, y;  ///< The pixel.
  Column depth, end, last_depth, last_distance;
  int count = 0;
};

struct Rays {
  Floats x, y, depth, end, last_depth, last_distance;
};

/// Lanes past the list's end get a ray that is safe to look up.
HWY_INLINE Rays load_rays(const RayList& list, int first, Mask present) {
  const auto column = [&](const RayList::Column& values)
                          HWY_ATTR { return where(present, load(&values[first])); };
  return {column(list.x),   column(list.y),          column(list.depth),
          column(list.end), column(list.last_depth), column(list.last_distance)};
}

HWY_INLINE Mask present_from(const RayList& list, int first) {
  return hn::FirstN(kFloats, std::min(list.count - first, kLanes));
}

/// Returns the new count.
HWY_INLINE int append_hits(const Rays& rays, const Packer& kept, RayList& list, int count) {
  kept.store_packed(rays.x, &list.x[count]);
  kept.store_packed(rays.y, &list.y[count]);
  kept.store_packed(rays.depth, &list.depth[count]);
  return count + kept.count();
}

HWY_INLINE int append_rays(const Rays& rays, const Packer& kept, RayList& list, int count) {
  kept.store_packed(rays.end, &list.end[count]);
  kept.store_packed(rays.last_depth, &list.last_depth[count]);
  kept.store_packed(rays.last_distance, &list.last_distance[count]);
  return append_hits(rays, kept, list, count);
}

HWY_INLINE Points origin_of(const CpuView& view) {
  return all(scaled(view.grid_from_camera.shift, 1 / view.params.voxel_size));
}

HWY_INLINE Points directions_of(const CpuView& view, const Rays& rays) {
  return rotated(view.grid_from_camera, rays_through(view.params.ray_camera, rays.x, rays.y));
}

void start_rays(const CpuView& view, const RayBounds* bounds, int left, int first, int end,
                RayList& list) {
  const VolumeParams& params = view.params;
  const Pinhole& camera = params.ray_camera;
  const float voxels_per_metre = 1 / params.voxel_size;
  const int ratio = static_cast<int>(std::rint(params.camera.fx * camera.inverse_fx));
  const int right = std::min(left + kRayBatchColumns, camera.width);
  list.count = 0;
  for (int y = first; y < end; ++y) {
    const int* tiles = &bounds[y / kBoundsTile * divide_up(camera.width, kBoundsTile)].nearest;
    for (int column = left; column < right; column += kLanes) {
      const Ints x = hn::Min(counting_from(column), all_ints(right - 1));
      const Ints tile = hn::ShiftLeft<1>(hn::ShiftRight<3>(x));
      Floats start = hn::Max(to_floats(hn::GatherIndex(kInts, tiles, tile)),
                             all(params.depth.nearest * voxels_per_metre));
      const Floats stop = hn::Min(to_floats(hn::GatherIndex(kInts, tiles + 1, tile)),
                                  all(params.depth.farthest * voxels_per_metre));
      if (view.metres != nullptr) {
        const Floats reading =
            hn::GatherIndex(kFloats, view.metres->row(y * ratio), x * all_ints(ratio));
        const Floats ahead =
            all(kGuidedStartMargin) * truncations_at(params.truncation, depth_noise(reading));
        start = hn::Max(start, (reading - ahead) * all(voxels_per_metre));
      }
      const Rays rays{to_floats(x), all(static_cast<float>(y)), start, stop, all(0.0F), all(0.0F)};
      const Mask kept = all_of(hn::FirstN(kFloats, std::min(right - column, kLanes)), start < stop);
      list.count = append_rays(rays, Packer(kept), list, list.count);
    }
  }
}

HWY_INLINE Floats depth_to_face(Floats at, Floats direction) {
  const Floats within = at - hn::Floor(at * all(0.125F)) * all(8.0F);
  return hn::IfThenElse(direction > all(0.0F), all(8.0F) - within, within) /
         hn::Max(hn::Abs(direction), all(1e-6F));
}

/// One axis's terms of a voxel's cell in the grid, and of its offset in its block.
struct Address {
  Ints cell, within;
};

template <int kAxis>
HWY_INLINE Address address_along(Ints coordinate, int side) {
  const Ints block = hn::ShiftRight<3>(coordinate);
  return {kAxis == 0 ? block : block * all_ints(kAxis == 1 ? side : side * side),
          hn::ShiftLeft<3 * kAxis>(hn::And(coordinate, all_ints(7)))};
}

HWY_INLINE Address operator+(const Address& a, const Address& b) {
  return {a.cell + b.cell, a.within + b.within};
}

/// The voxel of each ray in a list.
struct RayVoxels {
  int slots[kBatchRays];
  int voxels[kBatchRays];
};

// Each of the two dependent loads has a loop to itself, so that many misses are in flight.
HWY_INLINE void look_up(const CpuView& view, const RayList& list, RayVoxels& found) {
  const int side = view.params.grid_side;
  const int count = list.count;
  const int* grid = view.grid;
  const Voxel* pool = view.voxels;
  const Points origin = origin_of(view);
  int cells[kBatchRays];
  int offsets[kBatchRays];
  for (int first = 0; first < count; first += kLanes) {
    const Rays rays = load_rays(list, first, present_from(list, first));
    const Points at = origin + directions_of(view, rays) * rays.depth;
    const Address address = address_along<0>(truncated(at.x), side) +
                            address_along<1>(truncated(at.y), side) +
                            address_along<2>(truncated(at.z), side);
    store(address.cell, cells + first);
    store(address.within, offsets + first);
  }
  for (int first = 0; first < count; first += kLanes) {
    const Ints slots = hn::GatherIndex(kInts, grid, load(cells + first));
    store(slots, found.slots + first);
    store(hn::ShiftLeft<9>(slots) + load(offsets + first), offsets + first);
  }
  HWY_UNROLL(8)
  for (int index = 0; index < count; ++index) hwy::Prefetch(pool + offsets[index]);
  for (int first = 0; first < count; first += kLanes) {
    store(hn::GatherIndex(kInts, pool, load(offsets + first)), found.voxels + first);
  }
}

/// Takes one step on every ray. Those that cross the surface move to `hits`.
HWY_NOINLINE void step_rays(const CpuView& view, const RayList& from, RayList& to, RayList& hits) {
  RayVoxels looked_up;
  look_up(view, from, looked_up);
  const Points origin = origin_of(view);
  int active = 0;
  int found = hits.count;
  for (int first = 0; first < from.count; first += kLanes) {
    const Rays rays = load_rays(from, first, present_from(from, first));
    const Ints slots = load(looked_up.slots + first);
    const Ints voxels = load(looked_up.voxels + first);
    const Floats distance =
        voxel_distances(voxels) * all(1 / view.params.truncation.units_per_voxel);
    const Mask unseen = is_zero(voxel_weights(voxels));

    const Mask hit =
        hn::AndNot(unseen, all_of(distance <= all(0.0F), rays.last_distance > all(0.0F)));
    if (!none(hit)) {
      Rays crossed = rays;
      crossed.depth = rays.last_depth + (rays.depth - rays.last_depth) * rays.last_distance /
                                            (rays.last_distance - distance);
      found = append_hits(crossed, Packer(all_of(hit, crossed.depth > all(kMaxSecantCorrection))),
                          hits, found);
    }

    Floats step = hn::IfThenElse(unseen, all(kUnseenStep),
                                 hn::Max(hn::Abs(distance) * all(kStepFraction), all(1.0F)));
    if (!none(is_zero(slots))) {
      const Points direction = directions_of(view, rays);
      const Points at = origin + direction * rays.depth;
      const Floats to_face =
          hn::Min(hn::Min(depth_to_face(at.x, direction.x), depth_to_face(at.y, direction.y)),
                  depth_to_face(at.z, direction.z));
      step = hn::IfThenElse(is_zero(slots), to_face + all(kBlockExitMargin), step);
    }
    const Floats next = rays.depth + step;
    active = append_rays({rays.x, rays.y, next, rays.end, rays.depth, distance},
                         Packer(hn::AndNot(hit, next < rays.end)), to, active);
  }
  to.count = active;
  hits.count = found;
}

struct Samples {
  Floats distance;
  Mask unseen;
};

HWY_INLINE Floats mix(Floats from, Floats to, Floats fraction) {
  return hn::MulAdd(to - from, fraction, from);
}

HWY_INLINE Samples interpolate(const CpuView& view, const Points& at) {
  const int side = view.params.grid_side;
  const Points centred = at - all(point(0.5F, 0.5F, 0.5F));
  const Ints x = truncated(centred.x);
  const Ints y = truncated(centred.y);
  const Ints z = truncated(centred.z);
  const Points fraction = centred - Points{to_floats(x), to_floats(y), to_floats(z)};
  const Ints one = all_ints(1);
  const Address xs[] = {address_along<0>(x, side), address_along<0>(x + one, side)};
  const Address ys[] = {address_along<1>(y, side), address_along<1>(y + one, side)};
  const Address zs[] = {address_along<2>(z, side), address_along<2>(z + one, side)};
  Floats corners[8];
  Ints min_weight = all_ints(1);
  HWY_UNROLL(8)
  for (int corner = 0; corner < 8; ++corner) {
    const Address address = xs[corner & 1] + ys[corner >> 1 & 1] + zs[corner >> 2];
    const Ints slots = hn::GatherIndex(kInts, view.grid, address.cell);
    const Ints voxels =
        hn::GatherIndex(kInts, view.voxels, hn::ShiftLeft<9>(slots) + address.within);
    corners[corner] = voxel_distances(voxels);
    min_weight = hn::Min(min_weight, voxel_weights(voxels));
  }
  const Floats low = mix(mix(corners[0], corners[1], fraction.x),
                         mix(corners[2], corners[3], fraction.x), fraction.y);
  const Floats high = mix(mix(corners[4], corners[5], fraction.x),
                          mix(corners[6], corners[7], fraction.x), fraction.y);
  return {mix(low, high, fraction.z) * all(1 / view.params.truncation.units_per_voxel),
          is_zero(min_weight)};
}

HWY_NOINLINE void refine_hits(const CpuView& view, RayList& hits, Plane& depths) {
  const Points origin = origin_of(view);
  for (int index = 0; index < hits.count; index += kLanes) {
    const Mask present = present_from(hits, index);
    const Rays rays = load_rays(hits, index, present);
    const Points direction = directions_of(view, rays);
    const Samples first = interpolate(view, origin + direction * rays.depth);
    const Floats spacing =
        hn::Min(hn::Max(hn::Abs(first.distance), all(kMinSecantStep)), all(kMaxSecantStep));
    const Floats step = hn::IfThenElse(first.distance > all(0.0F), spacing, hn::Neg(spacing));
    const Samples second =
        interpolate(view, origin + direction * where(present, rays.depth + step));
    const Floats slope = (first.distance - second.distance) / step;
    const Mask found = hn::AndNot(hn::Or(first.unseen, second.unseen),
                                  hn::Abs(first.distance) < all(kMaxSecantCorrection) * slope);
    store(where(found, (rays.depth + first.distance / slope) * all(view.params.voxel_size)),
          &hits.depth[index]);
  }
  for (int index = 0; index < hits.count; ++index) {
    depths.row(static_cast<int>(hits.y[index]))[static_cast<int>(hits.x[index])] =
        hits.depth[index];
  }
}

void cast_batch(const CpuView view, const RayBounds* bounds, int left, int first, int end,
                Plane& depths) {
  for (int y = first; y < end; ++y)
    std::fill_n(depths.row(y) + left, std::min(kRayBatchColumns, depths.width() - left), 0.0F);
  std::array<RayList, 2> lists;
  RayList hits;
  start_rays(view, bounds, left, first, end, lists[0]);
  for (int now = 0; lists[now].count > 0; now = 1 - now) {
    step_rays(view, lists[now], lists[1 - now], hits);
  }
  refine_hits(view, hits, depths);
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(cast_batch);

void cast_ray_batch(const CpuView& view, const RayBounds* bounds, int left, int first, int end,
                    Plane& depths) {
  HWY_DYNAMIC_DISPATCH(cast_batch)(view, bounds, left, first, end, depths);
}

}  // namespace saccade::detail
#endif
