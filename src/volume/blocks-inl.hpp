// kernels/blocks.h, for a vector of voxels at a time.
#if defined(SACCADE_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_BLOCKS_INL
#undef SACCADE_BLOCKS_INL
#else
#define SACCADE_BLOCKS_INL
#endif

#include "rgbd/geometry-inl.hpp"
#include "volume/kernels/blocks.h"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

HWY_INLINE Floats voxel_distances(Ints voxels) { return to_floats(hn::ShiftRight<16>(voxels)); }
HWY_INLINE Ints voxel_weights(Ints voxels) { return hn::And(voxels, all_ints(0xffff)); }

HWY_INLINE Floats truncations_at(const TruncationBand& band, Floats noise) {
  return hn::Min(all(band.min_width) + noise, all(band.max_width));
}

HWY_INLINE Ints cell_indices(Ints x, Ints y, Ints z, int side) {
  return (z * all_ints(side) + y) * all_ints(side) + x;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
