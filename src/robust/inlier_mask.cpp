// A fit's mask, in double and in SIMD. In scalar code it takes a tenth of a GPU's whole fit.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "robust/precision.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "robust/inlier_mask.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

template <class Real>
HWY_INLINE Support mark(const Matrix3& matrix, double threshold,
                        std::span<const Correspondence<Real>> matches, std::uint8_t* mask) {
  constexpr int kRun = 64;
  const Matrix3 h = matrix;  // A byte may alias the original.
  const double limit = threshold * threshold;
  int inliers = 0;
  // The compiler keeps the order of one sum, so each place in a run has a sum of its own.
  double sums[kRun]{};
  for (std::size_t first = 0; first < matches.size(); first += kRun) {
    const int count = static_cast<int>(std::min<std::size_t>(kRun, matches.size() - first));
    int is_inlier[kRun];
    for (int at = 0; at < count; ++at) {
      const Correspondence<Real>& match = matches[first + at];
      const double inverse_w = 1 / (h[6] * match.x1 + h[7] * match.y1 + h[8]);
      const double x = match.x2 - (h[0] * match.x1 + h[1] * match.y1 + h[2]) * inverse_w;
      const double y = match.y2 - (h[3] * match.x1 + h[4] * match.y1 + h[5]) * inverse_w;
      const double squares = x * x + y * y;
      is_inlier[at] = squares < limit ? 1 : 0;
      sums[at] += std::bit_cast<double>(std::bit_cast<std::int64_t>(squares) &
                                        -std::int64_t{is_inlier[at]});
      inliers += is_inlier[at];
    }
    std::copy_n(is_inlier, count, mask + first);
  }
  return {inliers, std::sqrt(std::accumulate(sums, sums + kRun, 0.0) / std::max(inliers, 1))};
}

Support mark_floats(const Matrix3& matrix, double threshold,
                    std::span<const Correspondence<float>> matches, std::uint8_t* mask) {
  return mark(matrix, threshold, matches, mask);
}

Support mark_doubles(const Matrix3& matrix, double threshold,
                     std::span<const Correspondence<double>> matches, std::uint8_t* mask) {
  return mark(matrix, threshold, matches, mask);
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(mark_floats);
HWY_EXPORT(mark_doubles);

Support mark_inliers(const Matrix3& matrix, double threshold,
                     std::span<const Correspondence<float>> matches, std::uint8_t* mask) {
  return HWY_DYNAMIC_DISPATCH(mark_floats)(matrix, threshold, matches, mask);
}

Support mark_inliers(const Matrix3& matrix, double threshold,
                     std::span<const Correspondence<double>> matches, std::uint8_t* mask) {
  return HWY_DYNAMIC_DISPATCH(mark_doubles)(matrix, threshold, matches, mask);
}

}  // namespace saccade::detail
#endif
