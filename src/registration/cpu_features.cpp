#include "registration/cpu_features.hpp"

#include <algorithm>
#include <bit>

namespace saccade::detail {

CpuFeatures::CpuFeatures(ThreadPool& pool, const OrbOptions& options, int images)
    : max_features_(options.max_features),
      orb_(pool, options),
      matcher_(pool),
      keypoints_(images * max_features_),
      descriptors_(keypoints_.size() * kOrbWords),
      counts_(images),
      matches_(max_features_) {}

void CpuFeatures::detect(std::span<const GreyView> images, int first) {
  found_.resize(images.size() * max_features_);
  orb_.build_pyramid(images);
  auto* bytes = reinterpret_cast<uchar*>(&descriptors_[first * max_features_ * kOrbWords]);
  orb_.detect(found_, std::span(bytes, found_.size() * kOrbBytes),
              {&counts_[first], images.size()});
  std::ranges::transform(found_, &keypoints_[first * max_features_],
                         [](const Keypoint& found) { return std::bit_cast<OrbKeypoint>(found); });
}

std::span<const Match> CpuFeatures::match(const MatchFilter& filter, int query_image,
                                          int train_image) {
  if (counts_[query_image] == 0 || counts_[train_image] == 0) return {};
  const auto rows_of_image = [&](int image) {
    return DescriptorView{&descriptors_[image * max_features_ * kOrbWords], counts_[image],
                          kOrbBytes};
  };
  return matcher_.match(rows_of_image(query_image), rows_of_image(train_image), filter, matches_);
}

}  // namespace saccade::detail
