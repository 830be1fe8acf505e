#include "volume/free_space_passes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "volume/free_space_passes.cpp"
#include <hwy/foreach_target.h>

#include "rgbd/geometry-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats row_times(Point row, float shift, Floats x, Floats y, Floats z) {
  return hn::MulAdd(all(row.x), x,
                    hn::MulAdd(all(row.y), y, hn::MulAdd(all(row.z), z, all(shift))));
}

void locate_readings_in(const FreeSpace::Window& window, const DepthCells& frame, int first,
                        int end, float max_depth, float margin, int margins, int* cells) {
  const Rigid& pose = window.window_from_camera;
  for (int index = first; index < end; index += kLanes) {
    const Floats depth = load(frame.metres().data() + index);
    const Floats z =
        depth + all(static_cast<float>(margins)) * (all(margin) + all(3) * depth_noise(depth));
    const Floats x = load(frame.ray_x() + index) * z;
    const Floats y = load(frame.ray_y() + index) * z;
    Mask is_inside = all_of(depth > all(0), depth <= all(max_depth));
    Ints chunk = all_ints(0);
    Ints within = all_ints(0);
    const auto add_axis = [&](int axis, Point row, float shift) HWY_ATTR {
      const Floats place = row_times(row, shift, x, y, z);
      is_inside = all_of(is_inside, place >= all(0),
                         place < all(static_cast<float>(kChunkSide * window.size[axis])));
      const Ints cell = truncated(where(is_inside, place));
      chunk = chunk * all_ints(window.size[axis]) + hn::ShiftRight<4>(cell);
      within = hn::ShiftLeft<4>(within) + (cell & all_ints(kChunkSide - 1));
    };
    add_axis(2, pose.z, pose.shift.z);
    add_axis(1, pose.y, pose.shift.y);
    add_axis(0, pose.x, pose.shift.x);
    store(hn::IfThenElseZero(hn::RebindMask(kInts, is_inside),
                             hn::GatherIndex(kInts, window.first_cells.data(), chunk) + within),
          cells + index - first);
  }
}

void carve_chunk_in(const Rigid& pose, const Pinhole& camera, const float* depths, Point corner,
                    CellEvidence* cells) {
  constexpr hn::Rebind<CellEvidence, hn::ScalableTag<float>> kCells;
  const float cell_size = sqrtf(dot_product(pose.z, pose.z));
  for (int first = 0; first < kChunkCells; first += kLanes) {
    const int row = first / kChunkSide;
    const int layer = row / kChunkSide;
    const Floats x = to_floats(counting_from(first % kChunkSide)) + all(corner.x + 0.5F);
    const Floats y = all(corner.y + 0.5F + static_cast<float>(row % kChunkSide));
    const Floats z = all(corner.z + 0.5F + static_cast<float>(layer));
    const Floats depth = row_times(pose.z, pose.shift.z, x, y, z);
    const Floats inverse = all(1) / depth;
    const Floats u = hn::MulAdd(row_times(pose.x, pose.shift.x, x, y, z) * inverse, all(camera.fx),
                                all(camera.cx + 0.5F));
    const Floats v = hn::MulAdd(row_times(pose.y, pose.shift.y, x, y, z) * inverse, all(camera.fy),
                                all(camera.cy + 0.5F));
    const Mask is_seen =
        all_of(depth > all(0), u >= all(0), u < all(static_cast<float>(camera.width)), v >= all(0),
               v < all(static_cast<float>(camera.height)));
    if (none(is_seen)) continue;
    const Ints pixel =
        truncated(where(is_seen, v)) * all_ints(camera.width) + truncated(where(is_seen, u));
    const Ints before = hn::PromoteTo(kInts, hn::LoadU(kCells, cells + first));
    // A surface may pass through an occupied cell behind its centre, unseen from here.
    const Floats margin = where(hn::RebindMask(kFloats, before > all_ints(0)), all(cell_size));
    const Mask is_free = all_of(is_seen, depth + margin < hn::GatherIndex(kFloats, depths, pixel));
    Ints after =
        hn::IfThenElse(before > all_ints(kUnsureFreeEvidence),
                       hn::Min(before, all_ints(0)) - all_ints(1), all_ints(kLeastFreeEvidence));
    const Ints occupied =
        hn::IfThenElse(before > all_ints(kSettledEvidence), all_ints(kHitEvidence),
                       hn::Min(before, all_ints(kOccupiedEvidence)));
    after =
        hn::IfThenElse(before > all_ints(kMissEvidence), occupied - all_ints(kMissEvidence), after);
    hn::StoreU(hn::DemoteTo(kCells, hn::IfThenElse(hn::RebindMask(kInts, is_free), after, before)),
               kCells, cells + first);
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(locate_readings_in);
HWY_EXPORT(carve_chunk_in);

void locate_readings(const FreeSpace::Window& window, const DepthCells& frame, int first, int end,
                     float max_depth, float margin, int margins, int* cells) {
  HWY_DYNAMIC_DISPATCH(locate_readings_in)
  (window, frame, first, end, max_depth, margin, margins, cells);
}

void carve_chunk(const Rigid& camera_from_window, const Pinhole& camera, const float* depths,
                 Point corner, CellEvidence* cells) {
  HWY_DYNAMIC_DISPATCH(carve_chunk_in)(camera_from_window, camera, depths, corner, cells);
}

}  // namespace saccade::detail
#endif
