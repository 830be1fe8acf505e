#include "slam/backend/global_adjustment.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "slam/backend/pose_graph.hpp"

namespace saccade::detail {
namespace {

// In view_distance()'s radians. Two views that are farther apart overlap too little.
constexpr double kMaxLinkDistance = 1.2;
// Each keyframe is aligned to this many of the nearest older ones, and to as many again that are
// far from it in the graph. Those are the ones that hold the map together.
constexpr std::size_t kNearestPerKind = 4;
// A loop from keypoints alone needs this many inliers.
constexpr std::size_t kMinLoopInliers = 25;
// In view_distance()'s radians: without keypoints, ICP that goes farther has found another fit.
constexpr double kMaxIcpCorrection = 0.12;
constexpr EvidenceThresholds kToLink{0.2F, 0.05F, 0.35F, 0};

// The standard deviations of a tracked step between keyframes, in view_distance()'s radians, and of
// a device's odometry over such a step.
constexpr double kTrackedStepSigma = 0.01;
constexpr double kDeviceStepSigma = 0.01;

// Each round links the keyframes that the one before has brought together.
constexpr int kRounds = 2;
// The Cauchy loss narrows through these, in standard deviations, so that a loop is heard first
// although it contradicts the whole path, and is then outvoted if other links disagree.
constexpr std::array kCauchySigmas{300.0, 30.0, 8.0, 3.0};
// A link that is this many standard deviations wrong at the end is false.
constexpr double kFalseLinkSigmas = 10;

// In view_distance()'s radians. A link has two views' systematic errors, which the tracker averages
// over many. So the tracker's value stands where a link is this near it,
constexpr double kLinkError = 0.01;
// and an adjustment that moves no keyframe this far is not made.
constexpr double kMinCorrection = 0.04;

/// Two keyframes that may overlap, with a guess of the pose between them.
struct Candidate {
  PoseEdge edge;
  std::vector<PointMatch> matches;
  int hops = 0;  ///< It counts the tracked steps between them.
};

struct Link {
  PoseConstraint constraint;
  std::vector<KeypointPair> keypoints;
};

class Adjustment {
 public:
  Adjustment(const KeyframeGraph& graph, std::span<const PoseEdge> device_steps,
             PlaceRecognizer* places, ThreadPool& threads)
      : graph_(graph), places_(places), threads_(threads), views_(graph.size()) {
    threads_.for_each(graph.size(), [&](int keyframe) {
      const Keyframe& own = graph.keyframes[keyframe];
      views_[keyframe] = coarse_view_of(own.view, own.color_motion.readout);
    });
    for (const Keyframe& keyframe : graph.keyframes) poses_.push_back(keyframe.world_from_camera);
    const auto add_steps = [&](std::span<const PoseEdge> edges, double sigma) {
      for (const PoseEdge& edge : edges) {
        steps_.push_back(isotropic_constraint(edge, sigma * views_[edge.second].range, sigma));
      }
    };
    add_steps(graph.odometry_edges, kTrackedStepSigma);
    add_steps(device_steps, kDeviceStepSigma);
  }

  /// The older keyframes that this one may overlap, and to which it has no link yet.
  std::vector<Candidate> candidates_for(int keyframe, bool recognizes_places) {
    const std::vector<int> hops = graph_.hops_from(keyframe, false);
    std::vector<Candidate> candidates;
    if (recognizes_places) candidates = recognize(keyframe, hops);
    for (const int older : nearest_older(keyframe, hops)) {
      const auto is_it = [&](const Candidate& known) { return known.edge.first == older; };
      if (links_.contains({older, keyframe}) || std::ranges::any_of(candidates, is_it)) continue;
      Candidate candidate{{older, keyframe, between(older, keyframe)}, {}, hops[older]};
      std::optional<Consensus> fit =
          places_ ? places_->match(landmarks(older), landmarks(keyframe)) : std::nullopt;
      if (fit && is_plausible(*fit, older, keyframe, hops[older])) {
        candidate = {{older, keyframe, fit->first_from_second}, std::move(fit->inliers)};
      }
      candidates.push_back(std::move(candidate));
    }
    return candidates;
  }

  void link(std::span<const Candidate> candidates) {
    std::vector<std::optional<PoseConstraint>> found(candidates.size());
    threads_.for_each(static_cast<int>(candidates.size()), [&](int index) {
      found[index] = measure(candidates[index]);
      if (!found[index]) found[index] = measure_by_shape(candidates[index]);
    });
    for (std::size_t index = 0; index < found.size(); ++index) {
      const Candidate& candidate = candidates[index];
      if (!found[index]) continue;
      Link& link = links_[{candidate.edge.first, candidate.edge.second}] = {*found[index], {}};
      for (const PointMatch& match : candidate.matches) link.keypoints.push_back(match.keypoints);
    }
  }

  void optimize() {
    const auto solve = [&](double cauchy_sigmas) {
      std::vector<PoseConstraint> constraints = steps_;
      for (const auto& [pair, link] : links_) constraints.push_back(link.constraint);
      poses_ = optimize_pose_graph(std::move(poses_), constraints, cauchy_sigmas);
    };
    for (const double sigmas : kCauchySigmas) solve(sigmas);
    const auto is_false = [&](const auto& entry) {
      return squared_sigmas(entry.second.constraint, poses_) > kFalseLinkSigmas * kFalseLinkSigmas;
    };
    if (std::erase_if(links_, is_false) > 0) solve(kCauchySigmas.back());
  }

  [[nodiscard]] std::vector<PoseEdge> links() const {
    std::vector<PoseEdge> edges;
    edges.reserve(links_.size());
    for (const auto& [pair, link] : links_) edges.push_back(link.constraint.edge);
    return edges;
  }
  [[nodiscard]] std::vector<Track> tracks() const {
    TrackBuilder builder(graph_.keyframes);
    for (const auto& [pair, link] : links_) builder.add(pair.first, pair.second, link.keypoints);
    return builder.tracks();
  }
  [[nodiscard]] bool is_significant() const {
    for (int index = 0; index < graph_.size(); ++index) {
      const Pose correction = inverse(graph_.pose_of(index)) * poses_[index];
      if (view_distance(correction, views_[index].range) > kMinCorrection) return true;
    }
    return false;
  }
  /// After this, only the results may be read.
  void release_views() { views_.clear(); }
  [[nodiscard]] const std::vector<Pose>& poses() const { return poses_; }

 private:
  [[nodiscard]] const Landmarks& landmarks(int keyframe) const {
    return graph_.keyframes[keyframe].landmarks;
  }
  [[nodiscard]] Pose between(int first, int second) const {
    return inverse(poses_[first]) * poses_[second];
  }

  /// Whether drift can explain the difference between the keypoints' pose and the graph's.
  [[nodiscard]] bool is_plausible(const Consensus& fit, int first, int second, int hops) const {
    return view_distance(inverse(fit.first_from_second) * between(first, second),
                         views_[second].range) < max_drift(hops);
  }

  [[nodiscard]] std::vector<int> nearest_older(int keyframe, std::span<const int> hops) const {
    std::vector<std::pair<double, int>> by_distance;
    for (int older = 0; older < keyframe; ++older) {
      const double distance = view_distance(between(older, keyframe), views_[keyframe].range);
      if (distance < kMaxLinkDistance) by_distance.emplace_back(distance, older);
    }
    std::ranges::sort(by_distance);
    std::vector<int> nearest;
    std::array<std::size_t, 2> counts{};
    for (const auto& [distance, older] : by_distance) {
      if (counts[hops[older] > kLocalHops ? 1 : 0]++ < kNearestPerKind) nearest.push_back(older);
    }
    return nearest;
  }

  std::vector<Candidate> recognize(int keyframe, std::span<const int> hops) {
    if (landmarks(keyframe).points.empty()) return {};
    std::vector<int> reachable;
    for (int older = 0; older < keyframe; ++older) {
      if (hops[older] > kLocalHops &&
          view_distance(between(older, keyframe), views_[keyframe].range) <
              kMaxLinkDistance + max_drift(hops[older])) {
        reachable.push_back(older);
      }
    }
    std::vector<Candidate> candidates;
    for (auto& [older, fit] : places_->find(landmarks(keyframe), graph_.keyframes, reachable)) {
      if (fit.inliers.size() < kMinLoopInliers || !is_plausible(fit, older, keyframe, hops[older]))
        continue;
      candidates.push_back({{older, keyframe, fit.first_from_second}, std::move(fit.inliers)});
    }
    return candidates;
  }

  [[nodiscard]] std::optional<PoseConstraint> measure(const Candidate& candidate) const {
    const PoseEdge& edge = candidate.edge;
    std::vector<PointMatch> matches = candidate.matches;
    for (auto& [in_first, in_second, keypoints] : matches) {
      in_first = at_depth_time(graph_.keyframes[edge.first], in_first);
      in_second = at_depth_time(graph_.keyframes[edge.second], in_second);
    }
    const CoarseView& first = views_[edge.first];
    const CoarseView& second = views_[edge.second];
    const Pose rough = align_views(first, second, edge.first_from_second,
                                   {.iterations = 7, .first_gate = 0.05F, .stride = 2}, matches)
                           .first_from_second;
    const auto [pose, information] =
        align_views(first, second, rough, {.iterations = 2, .first_gate = 0}, matches);
    if (view_distance(inverse(edge.first_from_second) * pose, second.range) > kMaxIcpCorrection ||
        !kToLink.are_met_by(compare_views(first, second, pose))) {
      return std::nullopt;
    }
    const Pose tracked = inverse(graph_.pose_of(edge.first)) * graph_.pose_of(edge.second);
    const bool agrees = view_distance(inverse(tracked) * pose, second.range) < kLinkError;
    return PoseConstraint{{edge.first, edge.second, agrees ? tracked : pose}, information};
  }

  /// Without keypoints, a loop whose drift is beyond ICP's reach shows only as two views that look
  /// alike.
  [[nodiscard]] std::optional<PoseConstraint> measure_by_shape(Candidate candidate) const {
    PoseEdge& edge = candidate.edge;
    const CoarseView& first = views_[edge.first];
    const CoarseView& second = views_[edge.second];
    if (candidate.hops <= kLocalHops || !landmarks(edge.second).points.empty()) return std::nullopt;
    const Pose pose = align_views(first, second, {}, {.stride = 2}).first_from_second;
    const double drift = view_distance(inverse(pose) * edge.first_from_second, second.range);
    if (drift > max_drift(candidate.hops) ||
        !kSamePlace.are_met_by(compare_views(first, second, pose)) || is_plain(threads_, second)) {
      return std::nullopt;
    }
    edge.first_from_second = pose;
    return measure(candidate);
  }

  const KeyframeGraph& graph_;
  PlaceRecognizer* places_;
  ThreadPool& threads_;
  std::vector<CoarseView> views_;
  std::vector<Pose> poses_;
  std::vector<PoseConstraint> steps_;
  std::map<std::pair<int, int>, Link> links_;
};

}  // namespace

std::size_t adjustment_memory(const KeyframeGraph& graph) {
  // It covers a keyframe's links, its landmarks' observations and its part of the factorisation.
  constexpr std::size_t kBytesForEquations = 100'000;
  std::size_t bytes = 0;
  for (const Keyframe& keyframe : graph.keyframes) {
    bytes += kBytesForEquations + keyframe.view.readings.metres.size() *
                                      (sizeof(Surfel) + sizeof(Point) + sizeof(float));
  }
  return bytes;
}

std::optional<AdjustedKeyframes> adjust_keyframes(const KeyframeGraph& graph,
                                                  std::span<const PoseEdge> device_steps,
                                                  PlaceRecognizer* places, bool may_refocus,
                                                  ThreadPool& threads,
                                                  const std::function<bool()>& should_stop) {
  // Candidates are linked in batches, so that a long scan can be stopped and holds few matches.
  constexpr std::size_t kBatchSize = 512;
  Adjustment adjustment(graph, device_steps, places, threads);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<Candidate> batch;
    for (int keyframe = 1; keyframe < graph.size(); ++keyframe) {
      std::ranges::move(adjustment.candidates_for(keyframe, round == 0), std::back_inserter(batch));
      if (batch.size() < kBatchSize && keyframe + 1 < graph.size()) continue;
      if (should_stop()) return std::nullopt;
      adjustment.link(std::exchange(batch, {}));
    }
    adjustment.optimize();
  }
  if (graph.size() < 2) return AdjustedKeyframes{};
  const bool is_significant = adjustment.is_significant();
  adjustment.release_views();
  bool was_stopped = false;
  std::optional<AdjustedKeyframes> adjusted =
      adjust_bundle(graph, adjustment.poses(), adjustment.links(), adjustment.tracks(), may_refocus,
                    threads, [&] { return was_stopped = should_stop(); });
  if (was_stopped) return std::nullopt;
  if (!adjusted) adjusted = {adjustment.poses(), {}};
  if (adjusted->calibration.corrects_anything() || is_significant) return adjusted;
  return AdjustedKeyframes{};
}

}  // namespace saccade::detail
