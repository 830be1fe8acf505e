#include "slam/backend/loop_closer.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/device_context.hpp"
#include "slam/backend/pose_graph.hpp"

namespace saccade::detail {
namespace {

// In view_distance()'s radians. Two views that are farther apart overlap too little.
constexpr double kMaxLoopDistance = 0.8;

// The RANSAC inliers that a loop needs.
constexpr std::size_t kMinClosingInliers = 30;
// This share of them must still be inliers at the pose that ICP gives.
constexpr double kMinInlierShareAfterIcp = 0.7;

// A correction costs the volume some detail, so it waits for a drift of this many voxels beyond the
// sensor's noise.
constexpr double kVisibleVoxels = 2;
// A loop edge's own error, as a share of the distance between its views. It is not counted as
// drift.
constexpr double kEdgeErrorShare = 0.05;

double distance_between(const Keyframe& first, const Keyframe& second) {
  return view_distance(inverse(first.world_from_camera) * second.world_from_camera, second.range);
}

}  // namespace

bool fuse_keyframe(Volume& volume, const Keyframe& keyframe, const Pose& world_from_camera) {
  const Snapshot& view = keyframe.view;
  return volume.integrate(view.depth_view(),
                          view.has_color() ? ColorView{view.color.view()} : ColorView{},
                          view.camera, world_from_camera, {});
}

LoopCloser::LoopCloser(const Device& device, const Camera& camera, const VolumeOptions& options)
    : device_(device),
      camera_(camera),
      options_(options),
      tracker_(device, camera, {options.min_depth, options.max_depth}) {}

void LoopCloser::detect_loop(KeyframeGraph& graph, PlaceRecognizer& places, bool may_correct) {
  const Keyframe& newest = graph.keyframes.back();
  if (is_correcting()) {
    const PoseEdge& step = graph.odometry_edges.back();
    corrected_.push_back(corrected_[step.first] * step.first_from_second);
    return;
  }
  // Loop edges are not followed, so a nearer view of a place that already has one can measure it
  // better.
  const std::vector<int> hops = graph.hops_from(graph.size() - 1, false);
  std::vector<int> candidates;
  for (int index = 0; index < graph.size(); ++index) {
    const Keyframe& old = graph.keyframes[index];
    if (hops[index] > kLocalHops && old.view.camera == camera_ &&
        distance_between(old, newest) < kMaxLoopDistance + max_drift(hops[index])) {
      candidates.push_back(index);
    }
  }
  for (const Place& place : places.find(newest.landmarks, graph.keyframes, candidates)) {
    const std::optional<PoseEdge> loop = verify(graph, place);
    if (!loop) continue;
    const Pose found = graph.keyframes[loop->first].world_from_camera * loop->first_from_second;
    const double drift = view_distance(inverse(found) * newest.world_from_camera, newest.range);
    if (drift > max_drift(hops[loop->first])) continue;
    graph.loop_edges.push_back(*loop);
    const double apart = view_distance(loop->first_from_second, newest.range);
    if (may_correct && (drift - kEdgeErrorShare * apart) * newest.range >
                           kVisibleVoxels * options_.voxel_size + depth_noise(newest.range)) {
      start_correction(graph);
    }
    return;
  }
}

std::optional<PoseEdge> LoopCloser::verify(const KeyframeGraph& graph, const Place& place) {
  const Keyframe& newest = graph.keyframes.back();
  const auto& [guess, inliers] = place.fit;
  if (inliers.size() < kMinClosingInliers || view_distance(guess, newest.range) > kMaxLoopDistance)
    return {};
  const SurfaceMap old = tracker_.surface(graph.keyframes[place.keyframe].view.depth_view(), {});
  // Where the geometry leaves a motion unconstrained, the tracker keeps the landmarks' guess.
  const TrackingResult aligned = tracker_.track(newest.view.depth_view(), old, guess);
  if (aligned.status == TrackingStatus::lost ||
      inliers_of(inliers, aligned.world_from_camera).size() <
          kMinInlierShareAfterIcp * inliers.size()) {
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
  std::vector<PoseEdge> edges = graph.odometry_edges;
  edges.insert(edges.end(), graph.loop_edges.begin(), graph.loop_edges.end());
  if (!rebuilt_) rebuilt_ = make_volume(device_, options_);
  rebuilt_->reset();
  fused_ = 0;
  overflowed_ = false;
  corrected_ = optimize_pose_graph(std::move(poses), edges, ranges / graph.size());
}

bool LoopCloser::advance(KeyframeGraph& graph, Volume& volume, int keyframes) {
  if (!is_correcting()) return false;
  for (; keyframes > 0 && fused_ < graph.size(); --keyframes, ++fused_) {
    if (!fuse_keyframe(*rebuilt_, graph.keyframes[fused_], corrected_[fused_])) overflowed_ = true;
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
