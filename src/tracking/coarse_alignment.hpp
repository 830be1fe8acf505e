// Aligns and compares two depth images at a few thousand pixels, on the host. It is the second
// opinion on the tracker: it starts from many poses, converges from afar, and looks for evidence
// against a pose. Being the host's, it gives the same answer whatever the back end.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "tracking/coarse_view.hpp"

namespace saccade::detail {

/// The indices of two views' keypoints that match.
struct KeypointPair {
  int in_first = 0;
  int in_second = 0;
};

/// One point as two cameras measured it, each in its own frame.
struct PointMatch {
  Vec3 in_first;
  Vec3 in_second;
  KeypointPair keypoints{};
};

/// What two views say about a pose between them.
struct Evidence {
  /// The share of the second view's surfels that lie on the first's surface.
  float overlap = 0;
  /// Of the surfels that either lie on the other view's surface or in space that it saw to be free,
  /// the share that do the latter. A right pose in a still scene has next to none.
  float conflict = 1;
  /// The same share among the surfels that constrain one motion, for the motion where it is worst.
  /// A slide along a floor leaves the floor in agreement, and only this shows that the walls are
  /// not.
  float worst_conflict = 1;
  /// The least constraint ratio of the surfels that agree; see kMinConstraintRatio.
  float constraint = 0;
  /// The surfels in conflict, as a share of the second view's. It is 0 where the views do not meet.
  float contradicted = 0;
};

/// What a pose's Evidence must reach.
struct EvidenceThresholds {
  float min_overlap;
  float max_conflict;
  float max_worst_conflict;
  float min_constraint;

  [[nodiscard]] bool are_met_by(const Evidence& evidence) const {
    return evidence.overlap >= min_overlap && evidence.conflict <= max_conflict &&
           evidence.worst_conflict <= max_worst_conflict && evidence.constraint >= min_constraint;
  }
};

/// Two views that meet this, and are not plain, show one place, even with no guess of the pose. It
/// is strict because many places are tried, and rooms repeat their corners.
inline constexpr EvidenceThresholds kSamePlace{0.6F, 0.03F, 0.15F, 0.02F};

Evidence compare_views(const CoarseView& first, const CoarseView& second,
                       const Pose& first_from_second);

struct CoarseAlignment {
  Pose first_from_second;
  /// Its inverse covariance, row by row, for a motion (tx, ty, tz, rx, ry, rz) of the second camera
  /// in its own frame. It allows for errors that neighbouring pixels share.
  std::array<double, 36> information{};
};

struct AlignmentSchedule {
  int iterations = 12;
  /// A pair's depths may differ by this share of the range at first. The gate then narrows.
  float first_gate = 0.2F;
  int stride = 1;  ///< Every so many rows and columns of the second view are used.
};

/// Point-to-plane ICP from `guess`, jointly with matched keypoints if there are any.
CoarseAlignment align_views(const CoarseView& first, const CoarseView& second, const Pose& guess,
                            const AlignmentSchedule& schedule,
                            std::span<const PointMatch> matches = {});

struct PoseHypothesis {
  Pose first_from_second;
  Evidence evidence;
  /// It rises with the overlap, and falls with conflict and with distance from the guess.
  float score = 0;
};

/// Runs ICP from each of `starts` and from poses around the first of them, which is the guess.
/// Returns the distinct results, best first.
std::vector<PoseHypothesis> search_poses(ThreadPool& threads, const CoarseView& first,
                                         const CoarseView& second, std::span<const Pose> starts);

/// How differently two cameras see what is `range` metres away, in radians:
/// hypot(the angle of the rotation, the length of the translation / range).
double view_distance(const Pose& first_from_second, float range);

}  // namespace saccade::detail
