#include "slam/backend/loop_closer.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/device_context.hpp"
#include "slam/backend/pose_graph.hpp"

namespace saccade::detail {
namespace {

// All three are in view_distance(). Beyond the first, two views share too little.
constexpr double kWidestLoop = 0.8;
// What tracking can drift, at once and over each link. More is a place that only looks the same.
constexpr double kDriftFloor = 0.03;
constexpr double kDriftByLink = 0.03;

constexpr std::size_t kLeastInliers = 30;
// Of those inliers, the share that must still agree after ICP.
constexpr double kLeastKept = 0.7;

// A correction costs the map some detail, so it waits for a drift that would show, and that is
// clear of the link's own error: in voxels, and as a share of the views' distance in metres.
constexpr double kVisibleVoxels = 2;
constexpr double kLinkError = 0.05;

double distance_between(const Keyframe& first, const Keyframe& second) {
  return view_distance(inverse(first.world_from_camera) * second.world_from_camera, second.range);
}

}  // namespace

LoopCloser::LoopCloser(const Device& device, const Camera& camera, const VolumeOptions& options)
    : device_(device),
      camera_(camera),
      options_(options),
      tracker_(device, camera, {options.min_depth, options.max_depth}) {}

void LoopCloser::examine_newest(KeyframeGraph& graph, PlaceRecognizer& places) {
  const Keyframe& newest = graph.keyframes.back();
  if (is_correcting()) {
    const PoseEdge& step = graph.odometry_edges.back();
    corrected_.push_back(corrected_[step.first] * step.first_from_second);
    return;
  }
  // Not through loops: a nearer view of a place that has been linked already measures it better.
  const std::vector<int> links = graph.hops_from(graph.size() - 1, false);
  const auto most_drift = [&](int keyframe) {
    return kDriftFloor + kDriftByLink * links[keyframe];
  };
  std::vector<int> candidates;
  for (int index = 0; index < graph.size(); ++index) {
    const Keyframe& old = graph.keyframes[index];
    if (links[index] > kLocalHops && old.view.camera == camera_ &&
        distance_between(old, newest) < kWidestLoop + most_drift(index)) {
      candidates.push_back(index);
    }
  }
  for (const Place& place : places.find(newest.landmarks, graph.keyframes, candidates)) {
    const std::optional<PoseEdge> loop = verify(graph, place);
    if (!loop) continue;
    const Pose found = graph.keyframes[loop->first].world_from_camera * loop->first_from_second;
    const double drift = view_distance(inverse(found) * newest.world_from_camera, newest.range);
    if (drift > most_drift(loop->first)) continue;
    graph.loop_edges.push_back(*loop);
    const double apart = view_distance(loop->first_from_second, newest.range);
    if ((drift - kLinkError * apart) * newest.range >
        kVisibleVoxels * options_.voxel_size + depth_noise(newest.range)) {
      start_correction(graph);
    }
    return;
  }
}

std::optional<PoseEdge> LoopCloser::verify(const KeyframeGraph& graph, const Place& place) {
  const Keyframe& newest = graph.keyframes.back();
  const auto& [guess, inliers] = place.fit;
  if (inliers.size() < kLeastInliers || view_distance(guess, newest.range) > kWidestLoop) return {};
  const SurfaceMap old = tracker_.surface(graph.keyframes[place.keyframe].view.depth_view(), {});
  // Where the shape leaves a motion open, the tracker keeps the landmarks' guess.
  const TrackingResult aligned = tracker_.track(newest.view.depth_view(), old, guess);
  if (aligned.status == TrackingStatus::lost ||
      agreeing(inliers, aligned.world_from_camera).size() < kLeastKept * inliers.size()) {
    return {};
  }
  const double spacings = view_distance(aligned.world_from_camera, newest.range) / kKeyframeSpacing;
  return PoseEdge{place.keyframe, graph.size() - 1, aligned.world_from_camera,
                  1 / std::max(spacings * spacings, 1.0)};
}

void LoopCloser::start_correction(const KeyframeGraph& graph) {
  std::vector<Pose> poses;
  double ranges = 0;
  for (const Keyframe& keyframe : graph.keyframes) {
    poses.push_back(keyframe.world_from_camera);
    ranges += keyframe.range;
  }
  std::vector<PoseEdge> links = graph.odometry_edges;
  links.insert(links.end(), graph.loop_edges.begin(), graph.loop_edges.end());
  if (!rebuilt_) rebuilt_ = make_volume(device_, options_);
  rebuilt_->reset();
  fused_ = 0;
  corrected_ = relax(std::move(poses), links, ranges / graph.size());
}

bool LoopCloser::advance(KeyframeGraph& graph, Volume& volume, int keyframes) {
  if (!is_correcting()) return false;
  for (; keyframes > 0 && fused_ < graph.size(); --keyframes, ++fused_) {
    const Snapshot& view = graph.keyframes[fused_].view;
    rebuilt_->integrate(view.depth_view(),
                        view.has_color() ? ColorView{view.color.view()} : ColorView{}, view.camera,
                        corrected_[fused_]);
  }
  if (fused_ < graph.size()) return false;
  volume.take(*rebuilt_);
  for (int index = 0; index < graph.size(); ++index) {
    graph.keyframes[index].world_from_camera = corrected_[index];
  }
  corrected_.clear();
  return true;
}

}  // namespace saccade::detail
