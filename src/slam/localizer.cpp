#include "slam/localizer.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "runtime/device_context.hpp"

namespace saccade::detail {
namespace {

// A fit near the guess that meets this is taken without looking for a better one.
constexpr EvidenceThresholds kBeyondDoubt{0.5F, 0.03F, 0.25F, 0};
// In view_distance()'s radians, that is how near.
constexpr double kNearGuess = 0.05;
// The best of the poses around the guess must meet this.
constexpr EvidenceThresholds kToGoOn{0.25F, 0.12F, 0.5F, 0};
// Just after a loss, only the last place is tried, so a plainer shape will do.
constexpr EvidenceThresholds kToResumeNearby{0.6F, 0.03F, 0.15F, 0.005F};
// Keypoints or a close guess vouch for a pose unless the shape flatly contradicts it.
constexpr EvidenceThresholds kVouchedFor{0.1F, 0.3F, 1, 0};
// A fit with more conflict along some motion has something against it.
constexpr float kMaxConflictOfCleanFit = 0.1F;

// In view_distance()'s radians: the radius of what is not far away.
constexpr double kNearbyPlaces = 1.5;
// ICP must keep this share of the keypoints that gave it its guess.
constexpr double kMinKeptInliers = 0.6;
// A place that the shape cannot confirm, such as a wall, needs this many.
constexpr std::size_t kMinInliersAlone = 25;
// With this many inliers from the previous frame, the keyframe is not matched too.
constexpr std::size_t kEnoughInliers = 40;
// A pose is ambiguous if another scores within this of it.
constexpr float kMinScoreLead = 0.05F;
// From a guess that may be far off, a shape with a lower constraint ratio does not fix the pose.
constexpr float kMinConstraintFromAfar = 0.0045F;
// A fit that is farther from the guess must pair this share of what overlaps the model.
constexpr double kMaxStepOfPoorFit = 0.07;
constexpr float kMinShareForLeap = 0.75F;
// A lost frame is aligned to this many keyframes, and the next frame to the next ones.
constexpr int kKeyframesTriedPerFrame = 12;

bool fits(const Attempt& attempt) { return attempt.result.status != TrackingStatus::lost; }

bool is_tracked(const Attempt& attempt) { return attempt.result.status == TrackingStatus::tracked; }

void mark_tracked(Attempt& attempt, const Pose& world_from_camera) {
  attempt.result.world_from_camera = world_from_camera;
  attempt.result.status = TrackingStatus::tracked;
  attempt.result.reason = TrackingReason::none;
}

/// Whether free space rules out every pose but the first, as a silhouette does where the normals
/// leave a motion free.
bool is_pinned(std::span<const PoseHypothesis> found) {
  return found.size() > 1 && std::ranges::none_of(found.subspan(1), [](const auto& other) {
           return other.evidence.overlap >= kToGoOn.min_overlap &&
                  other.evidence.worst_conflict < kMaxConflictOfCleanFit;
         });
}

void mark_under_constrained(Attempt& attempt) {
  attempt.result.status = TrackingStatus::under_constrained;
  attempt.result.reason = TrackingReason::sliding_geometry;
}

}  // namespace

std::optional<Placement> Localizer::locate(const Attempt& first, const Situation& situation) {
  const Snapshot snapshot = tracker_.pipeline().snapshot(false);
  view_ = coarse_view_of(snapshot);
  tracker_.learn_noise(view_.roughness, view_.range);
  has_color_ = snapshot.has_color();
  landmarks_ = snapshot.has_color() ? places().describe(snapshot) : Landmarks{};
  const Evidence evidence = evidence_for(first);
  const double correction = distance_between(situation.guess, first.end_pose());

  const auto marked = [&](Placement placement) {
    const auto is_far_from = [&](const Pose& expected) {
      const Pose jump = inverse(expected) * placement.attempt.result.world_from_camera;
      return view_distance(jump, view_.range) > kKeyframeSpacing;
    };
    placement.relocalized = (placement.relocalized || !situation.has_guess || !fits(first)) &&
                            is_far_from(situation.last_trusted) && is_far_from(situation.undamped);
    return placement;
  };
  if (const std::optional<KeypointFit> nearby = match_nearby(situation.keyframe)) {
    // Far keypoints bear out a fit that has stopped short, so one with conflict is tried afresh.
    const bool is_clean = evidence.worst_conflict < kMaxConflictOfCleanFit;
    const Attempt* candidate = is_clean && kVouchedFor.are_met_by(evidence) ? &first : nullptr;
    if (const auto placement = follow_keypoints(*nearby, candidate)) return marked(*placement);
  }
  const EvidenceThresholds& near_guess = situation.is_guess_close ? kVouchedFor : kBeyondDoubt;
  const bool is_fixed = situation.is_guess_close || first.verdict() == kDegenerate ||
                        (!situation.is_adrift && evidence.constraint >= kMinConstraintFromAfar);
  if (situation.has_guess && fits(first) && is_fixed && correction < kNearGuess &&
      near_guess.are_met_by(evidence)) {
    if (first.verdict() == kDegenerate && evidence.constraint >= kMinConstraintFromAfar) {
      const std::optional<Placement> placement = search_nearby(situation);
      if (placement && is_tracked(placement->attempt)) return placement;
    }
    return Placement{first, situation.keyframe};
  }
  // Rooms repeat, so a camera whose shape fits where it was expected is not looked for far away.
  const bool may_be_here = situation.is_consecutive && kToGoOn.are_met_by(evidence);
  if (const auto placement =
          recognize_by_keypoints(situation.guess, may_be_here ? kNearbyPlaces : INFINITY))
    return marked(*placement);
  if (const auto placement = search_nearby(situation)) return marked(*placement);
  if (const auto placement = recognize_by_shape()) return marked(*placement);
  return std::nullopt;
}

bool Localizer::contradicts(const Pose& world_from_camera) {
  constexpr float kMaxContradicted = 0.3F;
  tracker_.render_model_at(world_from_camera);
  return compare_views(tracker_.model_view(), view_, {}).contradicted > kMaxContradicted;
}

void Localizer::on_trusted(const Pose& world_from_camera) {
  previous_ = {world_from_camera, std::move(landmarks_)};
}

PlaceRecognizer& Localizer::places() { return places_ ? *places_ : places_.emplace(device_); }

std::optional<Localizer::KeypointFit> Localizer::match_nearby(int keyframe) {
  std::optional<KeypointFit> best;
  if (landmarks_.points.empty()) return best;
  const auto inliers = [&] { return best ? best->consensus.inliers.size() : 0; };
  const auto match = [&](const Pose& world_from_known, const Landmarks& known) {
    std::optional<Consensus> consensus = places().match(known, landmarks_);
    if (consensus && consensus->inliers.size() > inliers())
      best = {world_from_known, *std::move(consensus), keyframe};
  };
  if (previous_) match(previous_->world_from_camera, previous_->landmarks);
  if (inliers() < kEnoughInliers && keyframe >= 0)
    match(graph_.pose_of(keyframe), graph_.keyframes[keyframe].landmarks);
  return best;
}

std::optional<Placement> Localizer::follow_keypoints(const KeypointFit& fit, const Attempt* first) {
  const auto& [known_from_camera, inliers] = fit.consensus;
  const auto keeps_inliers = [&, &matches = inliers](const Pose& world_from_camera) {
    return inliers_of(matches, inverse(fit.world_from_known) * world_from_camera).size() >=
           kMinKeptInliers * matches.size();
  };
  if (first != nullptr && is_plausible(first->verdict()) && keeps_inliers(first->end_pose()))
    return Placement{*first, fit.keyframe};

  const Pose guess = orthonormalized(fit.world_from_known * known_from_camera);
  Attempt attempt = tracker_.search({guess, fit.keyframe});
  Evidence evidence = evidence_for(attempt);
  // Blur can fail the photometric check, and the keypoints are the surer judge of colour.
  const bool shape_fits = is_plausible(attempt.verdict()) || attempt.verdict() == kWrongColor;
  if (shape_fits && keeps_inliers(attempt.end_pose())) {
    attempt.result.world_from_camera = attempt.end_pose();
  } else if (attempt.verdict() == kDegenerate ||
             (shape_fits && evidence.constraint < kMinConstraintFromAfar)) {
    // ICP has slid along a weak shape, so the keypoints must hold it.
    const Pose model_from_known = inverse(attempt.world_from_model) * fit.world_from_known;
    std::vector<PointMatch> matches = inliers;
    for (PointMatch& match : matches) match.in_first = model_from_known * match.in_first;
    const Pose pose =
        align_views(tracker_.model_view(), view_, model_from_known * known_from_camera,
                    {.iterations = 6, .first_gate = 0.02F}, matches)
            .first_from_second;
    evidence = compare_views(tracker_.model_view(), view_, pose);
    attempt.result.world_from_camera = orthonormalized(attempt.world_from_model * pose);
    if (inliers.size() < fit.least_alone || !keeps_inliers(attempt.result.world_from_camera))
      return std::nullopt;
  } else {
    return std::nullopt;
  }
  if (!kVouchedFor.are_met_by(evidence)) return std::nullopt;
  mark_tracked(attempt, attempt.result.world_from_camera);
  return Placement{attempt, fit.keyframe};
}

std::optional<Placement> Localizer::recognize_by_keypoints(const Pose& guess, double radius) {
  if (landmarks_.points.empty() || graph_.size() == 0) return std::nullopt;
  std::vector<int> candidates;
  for (int keyframe = 0; keyframe < graph_.size(); ++keyframe) {
    if (view_distance(inverse(graph_.pose_of(keyframe)) * guess, view_.range) < radius)
      candidates.push_back(keyframe);
  }
  for (Place& place : places().find(landmarks_, graph_.keyframes, candidates)) {
    std::optional<Placement> placement = follow_keypoints(
        {graph_.pose_of(place.keyframe), std::move(place.fit), place.keyframe, kMinInliersAlone},
        nullptr);
    // Among all keyframes a few keypoints can agree by chance, so here the colour must fit too.
    if (!placement || placement->attempt.verdict() == kWrongColor) continue;
    placement->relocalized = true;
    return placement;
  }
  return std::nullopt;
}

std::optional<Placement> Localizer::search_nearby(const Situation& situation) {
  if (tracker_.world_from_model() != situation.last_trusted)
    tracker_.render_model_at(situation.last_trusted);
  const Pose model_from_world = inverse(situation.last_trusted);
  const std::array starts{model_from_world * situation.guess, model_from_world * situation.undamped,
                          Pose{}};
  const std::vector<PoseHypothesis> found =
      search_poses(threads(), tracker_.model_view(), view_, starts);
  if (found.empty() || !kToGoOn.are_met_by(found[0].evidence)) return std::nullopt;
  const Pose pose = orthonormalized(situation.last_trusted * found[0].first_from_second);
  const bool has_rival = found.size() > 1 && found[1].score > found[0].score - kMinScoreLead;
  if (!situation.has_guess) {
    if (has_rival || (!situation.is_briefly_lost && is_plain(threads(), view_)))
      return std::nullopt;
    return verify(pose, situation.keyframe,
                  situation.is_briefly_lost ? kToResumeNearby : kSamePlace);
  }

  // A weak shape fits along a whole line of poses, so there a rival is to be expected.
  const bool is_weak = found[0].evidence.constraint < kMinConstraintFromAfar;
  if (has_rival && !is_weak) return std::nullopt;
  const EvidenceThresholds& needed = situation.is_adrift && !is_weak ? kToResumeNearby : kToGoOn;
  std::optional<Placement> placement = verify(pose, situation.keyframe, needed);
  // The camera is nowhere else, so the light or the scene may have changed.
  if (!placement && has_color_ && !situation.is_adrift)
    placement = verify_without_color(pose, situation.keyframe);
  if (!placement) return placement;
  // Where the depth itself wavers, as on glass, a leap fits no better than any other pose.
  if (distance_between(situation.guess, placement->attempt.end_pose()) > kMaxStepOfPoorFit &&
      placement->attempt.overlap_paired_share() < kMinShareForLeap) {
    return std::nullopt;
  }
  if (is_weak || evidence_for(placement->attempt).constraint < kMinConstraintFromAfar) {
    mark_under_constrained(placement->attempt);
  } else if (is_pinned(found)) {
    mark_tracked(placement->attempt, placement->attempt.end_pose());
  }
  return placement;
}

std::optional<Placement> Localizer::recognize_by_shape() {
  if (is_plain(threads(), view_)) return std::nullopt;
  const int count = std::min(graph_.size(), kKeyframesTriedPerFrame);
  std::vector<std::pair<int, PoseHypothesis>> found(count);
  threads().for_each(count, [&](int index) {
    const int keyframe = (next_keyframe_to_try_ + index) % graph_.size();
    const CoarseView known = coarse_view_of(graph_.keyframes[keyframe].view);
    const Pose pose = align_views(known, view_, {}, {.stride = 2}).first_from_second;
    found[index] = {keyframe, {graph_.pose_of(keyframe) * pose, compare_views(known, view_, pose)}};
  });
  if (count > 0) next_keyframe_to_try_ = (next_keyframe_to_try_ + count) % graph_.size();
  std::erase_if(found,
                [](const auto& each) { return !kSamePlace.are_met_by(each.second.evidence); });
  if (found.empty()) return std::nullopt;
  const auto& [keyframe, best] = *std::ranges::max_element(
      found, {}, [](const auto& each) { return each.second.evidence.overlap; });
  std::optional<Placement> placement =
      verify(orthonormalized(best.first_from_second), keyframe, kSamePlace);
  if (placement) placement->relocalized = true;
  return placement;
}

std::optional<Placement> Localizer::verify(const Pose& guess, int keyframe,
                                           const EvidenceThresholds& needed) {
  const Attempt attempt = tracker_.search({guess, keyframe});
  const Evidence evidence = evidence_for(attempt);
  // Only a camera that was never lost may be under-constrained, as the guess supplies the rest.
  const bool is_fit = needed.min_constraint > 0 ? is_plausible(attempt.verdict()) : fits(attempt);
  if (!is_fit || !needed.are_met_by(evidence)) return std::nullopt;
  return Placement{attempt, keyframe};
}

std::optional<Placement> Localizer::verify_without_color(const Pose& guess, int keyframe) {
  const std::optional<Placement> placement = verify(guess, -1, kBeyondDoubt);
  if (!placement) return std::nullopt;
  return Placement{.attempt = placement->attempt, .keyframe = keyframe, .ignores_color = true};
}

// A far scene must not make a long step look small.
double Localizer::distance_between(const Pose& first, const Pose& second) const {
  constexpr float kMaxRange = 1.5F;
  return view_distance(inverse(first) * second, std::min(view_.range, kMaxRange));
}

Evidence Localizer::evidence_for(const Attempt& attempt) {
  return compare_views(tracker_.model_view(), view_,
                       inverse(attempt.world_from_model) * attempt.end_pose());
}

ThreadPool& Localizer::threads() const { return DeviceContext::of(device_)->pool(); }

}  // namespace saccade::detail
