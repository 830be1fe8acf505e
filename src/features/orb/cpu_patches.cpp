// Orientations and descriptors in SIMD. Only each keypoint's own patch is blurred.
#include <array>

#include "features/orb/cpu_steps.hpp"
#include "features/orb/kernels/patch_maths.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/orb/cpu_patches.cpp"
#include <hwy/foreach_target.h>

#include "imgproc/gaussian_blur-inl.hpp"
#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

static_assert(CpuPattern::kRowAlignment % kWordLanes == 0);

constexpr int kPatchPitch = 128;
static_assert(kPatchPitch >= 2 * (CpuPattern::kMaxPatternRadius + kBlurRadius) + 1 + kWordLanes);
using Patch = std::array<std::uint16_t, (2 * CpuPattern::kMaxPatternRadius + 1) * kPatchPitch>;

/// WTA_K is a template parameter so that the compiler can vectorise the loop.
template <int kWtaK>
HWY_INLINE void pack_bits(const std::uint16_t* HWY_RESTRICT samples, uchar* HWY_RESTRICT bytes) {
  for (int byte = 0; byte < kOrbBytes; ++byte) {
    int bits = 0;
    HWY_UNROLL(4)
    for (int tuple = 0; tuple < 4; ++tuple) {
      const std::uint16_t* first = samples + tuple * kOrbTuplePoints * kOrbBytes + byte;
      bits |=
          tuple_bits(kWtaK, first[0], first[kOrbBytes], first[2 * kOrbBytes], first[3 * kOrbBytes])
          << 2 * tuple;
    }
    bytes[byte] = static_cast<uchar>(bits);
  }
}

}  // namespace

float angle_inside(const uchar* centre, int pitch, const CpuPattern& pattern) {
  const hn::RebindToSigned<decltype(kWords)> shorts;
  const hn::Repartition<std::int32_t, decltype(kWords)> ints;
  const int radius = pattern.params.patch_size / 2;
  auto across = hn::Zero(ints);
  auto more_across = across;
  auto down = across;
  auto more_down = across;
  for (int x = 0; x <= 2 * radius; x += kWordLanes) {
    for (int y = 0; y <= 2 * radius; ++y) {
      const auto pixels =
          hn::BitCast(shorts, load_widened(centre + (y - radius) * pitch + x - radius));
      const int at = y * pattern.row_length + x;
      across = hn::ReorderWidenMulAccumulate(ints, pixels, hn::LoadU(shorts, &pattern.dx[at]),
                                             across, more_across);
      down = hn::ReorderWidenMulAccumulate(ints, pixels, hn::LoadU(shorts, &pattern.dy[at]), down,
                                           more_down);
    }
  }
  return centroid_angle(hn::GetLane(hn::SumOfLanes(ints, across + more_across)),
                        hn::GetLane(hn::SumOfLanes(ints, down + more_down)));
}

void describe_inside(const uchar* centre, int pitch, const CpuPattern& pattern,
                     FixedRotation rotation, uchar* descriptor) {
  const int pattern_radius = pattern.params.pattern_radius;
  HWY_ALIGN Patch patch;
  blur_patch_vertically<kPatchPitch>(centre - (pattern_radius + kBlurRadius) * (pitch + 1), pitch,
                                     2 * pattern_radius + 1, patch.data());
  std::array<int, kOrbPoints> offsets;
  for (int at = 0; at < kOrbPoints; ++at) {
    const int x = pattern.pattern.x[at];
    const int y = pattern.pattern.y[at];
    offsets[at] = rotated_y(rotation, x, y) * kPatchPitch + rotated_x(rotation, x, y);
  }
  blur_patch_horizontally<kPatchPitch>(2 * pattern_radius + 1, patch.data());
  const std::uint16_t* middle = &patch[pattern_radius * (kPatchPitch + 1)];
  std::array<std::uint16_t, kOrbPoints> samples;
  HWY_UNROLL(8)
  for (int at = 0; at < kOrbPoints; ++at) samples[at] = middle[offsets[at]];
  if (pattern.params.wta_k == 2) pack_bits<2>(samples.data(), descriptor);
  if (pattern.params.wta_k == 3) pack_bits<3>(samples.data(), descriptor);
  if (pattern.params.wta_k == 4) pack_bits<4>(samples.data(), descriptor);
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(angle_inside);
HWY_EXPORT(describe_inside);

CpuPattern::CpuPattern(const OrbParams& orb_params, const OrbPattern& orb_pattern)
    : params(orb_params),
      pattern(orb_pattern),
      row_length(divide_up(params.patch_size | 1, kRowAlignment) * kRowAlignment) {
  const int radius = params.patch_size / 2;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x < row_length - radius; ++x) {
      const bool in_disc = std::abs(x) <= pattern.disc[std::abs(y)];
      dx.push_back(static_cast<std::int16_t>(in_disc ? x : 0));
      dy.push_back(static_cast<std::int16_t>(in_disc ? y : 0));
    }
  }
}

float patch_angle(const uchar* pyramid, const OrbLevel& level, const CpuPattern& pattern, int x,
                  int y) {
  const int radius = pattern.params.patch_size / 2;
  if (is_inside(&level, x, y, radius)) {
    const uchar* centre = pyramid + level.pixels + y * level.pitch + x;
    return HWY_DYNAMIC_DISPATCH(angle_inside)(centre, level.pitch, pattern);
  }
  int moments[2] = {};
  for (int dx = -radius; dx <= radius; ++dx) {
    add_column_moments(pyramid, &level, &pattern.pattern, x, y, dx, moments);
  }
  return centroid_angle(moments[0], moments[1]);
}

void describe_patch(const uchar* pyramid, const OrbLevel& level, const CpuPattern& pattern,
                    const OrbPatchPose& pose, uchar* descriptor) {
  const FixedRotation rotation = fixed_rotation(pose.angle);
  const int pattern_radius = pattern.params.pattern_radius;
  if (pattern_radius <= CpuPattern::kMaxPatternRadius &&
      is_inside(&level, pose.x, pose.y, pattern_radius + kBlurRadius)) {
    const uchar* centre = pyramid + level.pixels + pose.y * level.pitch + pose.x;
    HWY_DYNAMIC_DISPATCH(describe_inside)(centre, level.pitch, pattern, rotation, descriptor);
    return;
  }
  for (int byte = 0; byte < kOrbBytes; ++byte) {
    descriptor[byte] = byte_from_level(pyramid, &level, &pattern.pattern, pattern.params.wta_k,
                                       pose, rotation, byte);
  }
}

}  // namespace saccade::detail
#endif
