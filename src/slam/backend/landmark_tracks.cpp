#include "slam/backend/landmark_tracks.hpp"

#include <algorithm>
#include <utility>

namespace saccade::detail {

Vec3 at_depth_time(const Keyframe& keyframe, const Vec3& keypoint) {
  const auto& [delay, readout] = keyframe.color_motion;
  const Point seen = to_point(keypoint);
  const float time = row_time(to_pinhole(keyframe.view.camera), seen.y / seen.z);
  const Point at =
      plus(seen, plus(displacement(delay, seen), scaled(displacement(readout, seen), time)));
  return {at.x, at.y, at.z};
}

TrackBuilder::TrackBuilder(std::span<const Keyframe> keyframes) : keyframes_(keyframes) {
  for (const Keyframe& keyframe : keyframes)
    owners_.emplace_back(keyframe.landmarks.points.size(), -1);
}

void TrackBuilder::add(int first, int second, std::span<const KeypointPair> pairs) {
  for (const auto& [in_first, in_second] : pairs) {
    const int kept = track_of({first, in_first});
    const int merged = track_of({second, in_second});
    if (std::ranges::find_first_of(tracks_[kept], tracks_[merged], {}, &Keypoint::keyframe,
                                   &Keypoint::keyframe) != tracks_[kept].end()) {
      continue;
    }
    for (const Keypoint& keypoint : std::exchange(tracks_[merged], {})) {
      owners_[keypoint.keyframe][keypoint.index] = kept;
      tracks_[kept].push_back(keypoint);
    }
  }
}

std::vector<Track> TrackBuilder::tracks() const {
  std::vector<Track> tracks;
  for (const std::vector<Keypoint>& keypoints : tracks_) {
    if (keypoints.size() < 2) continue;
    Track& track = tracks.emplace_back();
    for (const auto& [keyframe, index] : keypoints) {
      const Keyframe& own = keyframes_[keyframe];
      track.push_back({keyframe, at_depth_time(own, own.landmarks.points[index])});
    }
    std::ranges::sort(track, {}, &Observation::keyframe);
  }
  return tracks;
}

int TrackBuilder::track_of(Keypoint keypoint) {
  int& owner = owners_[keypoint.keyframe][keypoint.index];
  if (owner < 0) {
    owner = static_cast<int>(tracks_.size());
    tracks_.push_back({keypoint});
  }
  return owner;
}

}  // namespace saccade::detail
