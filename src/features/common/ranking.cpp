#include "features/common/ranking.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {

void check_feature_cap(int max_features) { check_range("max_features", max_features, 0, 1 << 20); }

int kept_count(std::size_t found, int max_features) {
  if (max_features != 0) return static_cast<int>(std::min<std::size_t>(found, max_features));
  if (found > kMaxDescriptors) {
    throw LimitExceeded(fmt::format(
        "the image has {} keypoints; the limit is {}, so raise the threshold or set max_features",
        found, kMaxDescriptors));
  }
  return static_cast<int>(found);
}

void keep_strongest(std::vector<Keypoint>& keypoints, int max_features) {
  const auto in_order = [](const Keypoint& a, const Keypoint& b) { return precedes(a, b); };
  const auto cut = keypoints.begin() + kept_count(keypoints.size(), max_features);
  std::nth_element(keypoints.begin(), cut, keypoints.end(), in_order);
  keypoints.erase(cut, keypoints.end());
  std::sort(keypoints.begin(), keypoints.end(), in_order);
}

}  // namespace saccade::detail
