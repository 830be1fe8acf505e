#include "slam/backend/place_recognition.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "rgbd/conversions.hpp"

namespace saccade::detail {
namespace {

// Keyframes are small and often blurred, so the border is narrow and the threshold low.
constexpr OrbOptions kLandmarkOptions{.max_features = 600,
                                      .levels = 5,
                                      .edge = 19,
                                      .fast_threshold = 7,
                                      .spread = true,
                                      .subpixel = true};
// In bits. Descriptors of one corner seldom differ by more.
constexpr float kMaxHammingDistance = 64;
// The keyframes with the most votes, this many at most, go on to RANSAC.
constexpr std::size_t kShortlistSize = 4;
// One search covers at most this many keyframes, which bounds its time and its upload. Among more
// it takes every Nth, as neighbours overlap, and the next search takes the next ones.
constexpr std::size_t kMaxPooledKeyframes = 256;
// The RANSAC inliers that verify a place. Unrelated rooms reach about half of this.
constexpr std::size_t kMinInliers = 15;

DescriptorView view_of(std::span<const OrbDescriptor> descriptors) {
  return {descriptors.data(), static_cast<int>(descriptors.size()), sizeof(OrbDescriptor)};
}

/// A corner is often on a silhouette, where it belongs to the nearer surface.
float nearest_depth(const Snapshot& view, const Keypoint& keypoint) {
  const int x = std::clamp(static_cast<int>(rintf(keypoint.x)), 1, view.camera.width - 2);
  const int y = std::clamp(static_cast<int>(rintf(keypoint.y)), 1, view.camera.height - 2);
  std::uint16_t least = view.depth(x, y);
  for (int around = 0; around < 9; ++around) {
    const std::uint16_t depth = view.depth(x + around % 3 - 1, y + around / 3 - 1);
    if (depth != 0 && (least == 0 || depth < least)) least = depth;
  }
  return static_cast<float>(least) / view.units_per_metre;
}

}  // namespace

PlaceRecognizer::PlaceRecognizer(const Device& device)
    : orb_(device, kLandmarkOptions),
      vote_matcher_(device),
      pair_matcher_(device, {.ratio = 0.9F, .mutual = true}) {}

Landmarks PlaceRecognizer::describe(const Snapshot& view) {
  Landmarks landmarks;
  if (!view.has_color()) return landmarks;
  Image<std::uint8_t> grey(view.camera.width, view.camera.height);
  std::ranges::transform(view.color, grey.begin(),
                         [](const Rgb& color) { return (color.r + 2 * color.g + color.b) / 4; });
  const Features features = orb_.detect(grey.view());
  const auto* descriptors = static_cast<const OrbDescriptor*>(features.descriptors().data);
  for (int index = 0; index < features.size(); ++index) {
    const Keypoint& keypoint = features.keypoints()[index];
    const float depth = nearest_depth(view, keypoint);
    if (depth == 0) continue;
    const Point at = scaled(ray_through(to_pinhole(view.camera), keypoint.x, keypoint.y), depth);
    landmarks.points.push_back({at.x, at.y, at.z});
    landmarks.descriptors.push_back(descriptors[index]);
  }
  return landmarks;
}

// In one search over all candidates, each landmark votes for the keyframes of its two nearest
// neighbours. A ratio test would fail here, since neighbouring keyframes hold the same corners.
std::vector<int> PlaceRecognizer::shortlist(const Landmarks& seen,
                                            std::span<const Keyframe> keyframes,
                                            std::span<const int> candidates) {
  pooled_.clear();
  owners_.clear();
  const std::size_t stride = 1 + candidates.size() / kMaxPooledKeyframes;
  for (std::size_t index = searches_++ % stride; index < candidates.size(); index += stride) {
    const int candidate = candidates[index];
    const auto& descriptors = keyframes[candidate].landmarks.descriptors;
    pooled_.insert(pooled_.end(), descriptors.begin(), descriptors.end());
    owners_.resize(pooled_.size(), candidate);
  }
  if (pooled_.empty()) return {};
  std::vector<float> votes(keyframes.size());
  for (const Match& match : vote_matcher_.match(view_of(seen.descriptors), view_of(pooled_))) {
    for (const auto& [row, distance] :
         {std::pair{match.train, match.distance}, {match.second_train, match.second_distance}}) {
      if (distance < kMaxHammingDistance) votes[owners_[row]] += kMaxHammingDistance - distance;
    }
  }
  std::vector<int> best(candidates.begin(), candidates.end());
  std::erase_if(best, [&](int keyframe) { return votes[keyframe] == 0; });
  std::stable_sort(best.begin(), best.end(), [&](int a, int b) { return votes[a] > votes[b]; });
  best.resize(std::min(best.size(), kShortlistSize));
  return best;
}

std::optional<Consensus> PlaceRecognizer::match(const Landmarks& known, const Landmarks& seen) {
  if (std::min(known.points.size(), seen.points.size()) < kMinInliers) return std::nullopt;
  std::vector<PointMatch> matches;
  for (const Match& pair :
       pair_matcher_.match(view_of(seen.descriptors), view_of(known.descriptors))) {
    if (pair.distance >= kMaxHammingDistance) continue;
    matches.push_back(
        {known.points[pair.train], seen.points[pair.query], {pair.train, pair.query}});
  }
  if (matches.size() < kMinInliers) return std::nullopt;
  Consensus fit = ransac_rigid(matches);
  if (fit.inliers.size() < kMinInliers) return std::nullopt;
  return fit;
}

std::vector<Place> PlaceRecognizer::find(const Landmarks& seen, std::span<const Keyframe> keyframes,
                                         std::span<const int> candidates) {
  std::vector<Place> places;
  for (const int keyframe : shortlist(seen, keyframes, candidates)) {
    if (std::optional<Consensus> fit = match(keyframes[keyframe].landmarks, seen)) {
      places.push_back({keyframe, *std::move(fit)});
    }
  }
  std::stable_sort(places.begin(), places.end(), [](const Place& a, const Place& b) {
    return a.fit.inliers.size() > b.fit.inliers.size();
  });
  return places;
}

}  // namespace saccade::detail
