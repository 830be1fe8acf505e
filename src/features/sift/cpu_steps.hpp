// SIFT's SIMD steps on the CPU. Each call does at most one task's work.
#pragma once

#include "features/sift/layout.hpp"

namespace saccade::detail {

/// The pyramid must be readable this many floats past its end.
inline constexpr int kCpuSiftSlack = 64;

/// Fills rows [first, end) of `plane` from the image, which is doubled for octave -1.
void load_sift_rows(const GreyView& image, const SiftLevel& level, bool precise_upscale, int first,
                    int end, float* plane);

/// Blurs one of the level's planes into rows [first, end) of another.
void blur_sift_rows(const SiftLevel& level, const SiftBlur& blur, const float* from, int first,
                    int end, float* to);

/// Appends the placed extrema that start in rows [first, end). Some may be the same.
void find_sift_extrema(const SiftParams& params, const SiftLevel& level, const float* pyramid,
                       int first, int end, std::vector<SiftExtremum>& extrema);

/// Appends a keypoint for each of the extremum's orientations.
void orient_sift_extremum(const SiftLevel& level, const float* pyramid,
                          const SiftExtremum& extremum, std::vector<Keypoint>& keypoints);

void describe_sift_keypoint(const SiftLevel& level, const float* pyramid, const Keypoint& keypoint,
                            bool root, float* descriptor);

}  // namespace saccade::detail
