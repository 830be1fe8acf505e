// ORB's SIMD steps on the CPU. Each call does at most one task's work.
#pragma once

#include <vector>

#include "features/orb/kernels/layout.h"

namespace saccade::detail {

/// Lists the FAST corners of rows [first, end) that survive non-maximum suppression and are at
/// least `border` from the level's sides.
void find_row_corners(const uchar* pyramid, const OrbLevel& level, int border, int threshold,
                      int first, int end, std::vector<uchar>& scratch,
                      std::vector<OrbCorner>& corners);

/// The same as harris_response.
float harris_response_simd(const uchar* pyramid, const OrbLevel& level, int x, int y);

/// The BRIEF pattern, with the disc of the intensity centroid laid out for vector loads.
struct CpuPattern {
  static constexpr int kRowAlignment = 16;
  /// In pixels. It fits a patch_size of 75; larger patches are sampled a point at a time.
  static constexpr int kMaxPatternRadius = 52;

  CpuPattern(const OrbParams& orb_params, const OrbPattern& orb_pattern);

  OrbParams params;
  OrbPattern pattern;
  int row_length;  ///< The side of the disc's bounding square, padded to whole vectors.
  /// dx and dy for each pixel of that square, or 0 outside the disc.
  std::vector<std::int16_t> dx, dy;
};

float patch_angle(const uchar* pyramid, const OrbLevel& level, const CpuPattern& pattern, int x,
                  int y);
void describe_patch(const uchar* pyramid, const OrbLevel& level, const CpuPattern& pattern,
                    const OrbPatchPose& pose, uchar* descriptor);

}  // namespace saccade::detail
