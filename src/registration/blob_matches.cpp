#include "registration/blob_matches.hpp"

#include <algorithm>
#include <array>

#include "registration/keypoint_guesses.hpp"

namespace saccade::detail {
namespace {

std::variant<Surf, Sift> make_detector(const Device& device, const RegistrationOptions& options) {
  const auto capped = [&](auto own) {
    if (own.max_features == 0 || own.max_features > options.max_features) {
      own.max_features = options.max_features;
    }
    own.keep_on_device = true;
    return own;
  };
  if (options.surf) return Surf(device, capped(*options.surf));
  return Sift(device, capped(options.sift.value_or(SiftOptions{})));
}

}  // namespace

BlobMatches::BlobMatches(const Device& device, const RegistrationOptions& options)
    : detector_(make_detector(device, options)), matcher_(device, kRegistrationMatching) {}

std::vector<Features> BlobMatches::detect(std::span<const GreyView> images) {
  return std::visit([&](auto& detector) { return detector.detect_batch(images); }, detector_);
}

const KeypointMatches& BlobMatches::match(const GreyView* first, const GreyView& second) {
  const std::array images{first != nullptr ? *first : second, second};
  const std::vector<Features> found = detect(std::span(images).last(first != nullptr ? 2 : 1));
  if (first != nullptr) keep_first(found.front());
  const Features& features = found.back();
  matches_.pairs.clear();
  matches_.distances.clear();
  for (const Match& match :
       matcher_.match(first_.device_descriptors(), features.device_descriptors())) {
    const Keypoint& from = first_.keypoints()[match.query];
    const Keypoint& to = features.keypoints()[match.train];
    matches_.pairs.push_back({from.x, from.y, to.x, to.y});
    matches_.distances.push_back(match.distance);
  }
  return matches_;
}

void BlobMatches::keep_first(Features features) {
  first_ = std::move(features);
  // A blob has little texture inside, so its patch must include its edge. No patch is larger than
  // those of ORB's keypoints.
  const float patch_per_size = std::holds_alternative<Surf>(detector_) ? 2 : 8;
  constexpr float kLargestPatch = 4 * kOrbPatchSize;
  matches_.keypoints.clear();
  for (const Keypoint& keypoint : first_.keypoints()) {
    matches_.keypoints.push_back(
        {keypoint.x, keypoint.y,
         std::clamp(patch_per_size * keypoint.size, kOrbPatchSize, kLargestPatch)});
  }
}

}  // namespace saccade::detail
