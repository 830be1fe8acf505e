#include "robust/pose/fitter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "robust/pose/refinement.hpp"
#include "robust/pose/triangulation.hpp"

namespace saccade::detail {
namespace {

constexpr int kFirstCpuRound = 32;
constexpr int kMaxCpuRound = 128;
// Two views of a scene with little relief have several local optima, with nearly the same inliers.
constexpr int kMinEpipolarSamples = 1024;
// In floats, and with close roots, a solver misses about this share of the true solutions.
constexpr float kMissedSolutions = 0.25F;

// Local optimisation's cutoffs, in thresholds. They start wide, because a model from a noisy
// minimal sample is accurate only near that sample (Lebeda et al. 2012).
constexpr std::array kWideCutoffs{4.0F, 2.5F};
constexpr std::array kNarrowCutoffs{1.5F, 1.25F, 1.0F};
// It is repeated while it raises the score by this factor, up to so many times.
constexpr float kLoGain = 1.3F;
constexpr int kMaxLoRuns = 3;
// A run that comes within this share of the best score has found that model again.
constexpr float kSameScore = 0.02F;

// The final fit's cutoff, in thresholds, and the scale of its loss, in median errors.
constexpr float kFinalCutoff = 1.5F;
constexpr float kFinalScale = 2.0F;
constexpr int kMaxFinalSteps = 12;
// It ends at a step that gains less than this share of one match's squared median error.
constexpr double kConvergedGain = 0.02;

// A translation needs parallax in this share of the inliers. A still camera's view of something
// that passes by fits an essential matrix too.
constexpr double kMinParallaxShare = 1.0 / 3;
// If a plane holds this share of the inliers, the search may have stopped before it drew two off
// it.
constexpr double kDominantPlaneShare = 0.7;
constexpr int kEpipoleSamples = 256;
// Nearly all inliers' errors are within this many times their median.
constexpr float kExactMedians = 5;

// Two poses differ if their rotations' entries do by this much: about 3 degrees. They fit alike if
// their sums of squares are within this many variances.
constexpr double kDistinctRotation = 0.05;
constexpr double kRivalVariances = 9;

using Vector3 = std::array<double, 3>;

Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// As find_errors(). A repeated pattern's wrong matches can lie on their epipolar lines, but many
/// of those lie behind the cameras.
float find_visible_errors(const PoseTask& task, const PoseModel& model,
                          std::vector<float>& errors) {
  const float score = find_errors(task, model, errors);
  return task.kind == kEssentialModel
             ? void_behind(task, choose_motion(task, model, errors), errors)
             : score;
}

int count_within(const std::vector<float>& errors, float radius) {
  return static_cast<int>(
      std::ranges::count_if(errors, [&](float error) { return error < square(radius); }));
}

/// In pixels, judged by the first few, as the matches are shuffled.
float median_inlier_error(const std::vector<float>& errors, float threshold) {
  std::vector<float> inliers;
  for (auto next = errors.begin(); next != errors.end() && inliers.size() < 127; ++next) {
    if (*next < square(threshold)) inliers.push_back(*next);
  }
  const auto middle = inliers.begin() + std::ssize(inliers) / 2;
  std::ranges::nth_element(inliers, middle);
  return inliers.empty() ? threshold : std::max(std::sqrt(*middle), threshold / 1024);
}

}  // namespace

PoseFitter::PoseFitter(const Device& device) {
  if (device.backend() != Backend::cpu) gpu_.emplace(device);
}

std::span<const ScoredPose> PoseFitter::draw(int first, int end, float score_to_beat) {
  if (gpu_) return gpu_->draw(task_, first, end);
  drawn_ = best_of_samples(task_, first, end, score_to_beat);
  return {&drawn_, 1};
}

float PoseFitter::expected_good_samples(int samples_drawn, int inliers) const {
  return static_cast<float>(samples_drawn) * (1 - kMissedSolutions) *
         all_inlier_chance(sample_size_of(task_.kind), inliers, task_.matches.count);
}

bool PoseFitter::is_confident(int samples_drawn) const {
  // Even with no model, few matches have only so many samples.
  const int inliers = std::max(best_.inliers, sample_size_of(task_.kind) + 1);
  return samples_drawn >= (task_.kind == kAbsoluteModel ? kMinIterations : kMinEpipolarSamples) &&
         expected_good_samples(samples_drawn, inliers) >= kAllInlierSamplesToStop;
}

PoseTask PoseFitter::gather(const PoseTask& task, const PoseModel& model, float thresholds) {
  find_visible_errors(task, model, errors_);
  keep_within(task.matches, errors_, thresholds * task.threshold, near_);
  return {task.kind, near_.columns(), task.threshold};
}

PoseFitter::Scored PoseFitter::optimized(PoseModel model) {
  const auto refine = [&](std::span<const float> cutoffs) {
    const PoseTask near = gather(task_, model, 1.5F * cutoffs[0]);
    for (const float cutoff : cutoffs)
      refine_once(near, {cutoff * task_.threshold, cutoff * task_.threshold / 2}, model);
  };
  refine(kWideCutoffs);
  refine(kNarrowCutoffs);
  const float score = find_visible_errors(task_, model, errors_);
  return {model, score, count_within(errors_, task_.threshold)};
}

void PoseFitter::optimize_locally(const ScoredPose& hypothesis) {
  Scored found{.score = hypothesis.score};
  std::ranges::copy(hypothesis.model, found.model.begin());
  for (int run = 0; run < kMaxLoRuns; ++run) {
    const Scored next = optimized(found.model);
    const bool is_known = std::abs(next.score - best_.score) < kSameScore * best_.score;
    if (next.score > best_.score) best_ = next;
    if (is_known || next.score < kLoGain * found.score) break;
    found = next;
  }
}

PoseModel PoseFitter::polished(const PoseTask& task, PoseModel model) {
  const PoseTask near = gather(task, model, 2 * kFinalCutoff);
  const float median = median_inlier_error(errors_, task.threshold);
  const RobustLoss loss{kFinalCutoff * task.threshold, kFinalScale * median};
  for (int step = 0; step < kMaxFinalSteps; ++step) {
    if (refine_once(near, loss, model) < kConvergedGain * square(median)) break;
  }
  return model;
}

// Plane and parallax (Chum, Werner and Matas 2005): each match off the plane gives a line through
// the epipole e, and then M = [e]x H.
void PoseFitter::search_off_plane(const RayMap& plane, const std::vector<float>& parallax) {
  const MatchColumns& matches = task_.matches;
  std::vector<float> nearness(matches.padded_count(), NAN);
  std::ranges::transform(parallax, nearness.begin(),
                         [&](float off) { return square(min_parallax(task_)) / off; });
  MatchTable table;
  keep_within(matches, nearness, 1, table);
  const PoseTask off{task_.kind, table.columns(), task_.threshold};
  if (off.matches.count < 2) return;
  const auto line_of = [&](int row) {
    const auto mapped = [&](int first) {
      return plane[first] * off.matches.at(row, 0) + plane[first + 1] * off.matches.at(row, 1) +
             plane[first + 2];
    };
    return cross({mapped(0), mapped(3), mapped(6)},
                 {off.matches.at(row, 3), off.matches.at(row, 4), 1});
  };
  Scored found;
  for (int number = 0; number < kEpipoleSamples; ++number) {
    std::array<int, kMaxSampleSize> pair{};
    draw_indices(task_.seed, number, 2, off.matches.count, pair.data());
    Vector3 epipole = cross(line_of(pair[0]), line_of(pair[1]));
    const double length = std::hypot(epipole[0], epipole[1], epipole[2]);
    for (double& value : epipole) value /= length;
    PoseModel model{};
    for (int column = 0; column < 3; ++column) {
      const Vector3 product = cross(epipole, {plane[column], plane[3 + column], plane[6 + column]});
      for (int row = 0; row < 3; ++row) model[3 * row + column] = product[row];
    }
    const float score = find_errors(off, model, errors_);
    if (score > found.score) found = {model, score};
  }
  if (found.score > 0) found = optimized(found.model);
  if (found.score > best_.score) best_ = found;
}

bool PoseFitter::has_relief(const std::vector<float>& parallax) const {
  const float threshold = task_.threshold;
  const auto beyond = [&](float times) {
    return count_real_parallax(errors_, threshold, parallax, times * min_parallax(task_));
  };
  // The plane's own noise can drown a little parallax, but not a lot. A fundamental matrix is loose
  // enough to take a lens's distortion or a few wrong matches for it, and so needs more.
  if (task_.kind == kFundamentalModel)
    return (beyond(1) > 0 && beyond(2) > 0) || beyond(4) > 2 * kMaxSampleSize;
  if (beyond(1) > 0 || beyond(3) > 0) return true;
  // Tracks that are far more exact than the threshold show finer relief.
  return kExactMedians * median_inlier_error(errors_, threshold) < threshold / 2 &&
         count_real_parallax(errors_, threshold / 2, parallax, threshold) > 0;
}

bool PoseFitter::explain_without_parallax(const PoseTask& whole, FittedPose& fitted) {
  const MatchColumns& matches = task_.matches;
  find_visible_errors(task_, best_.model, errors_);
  std::vector<int> rows = rows_within(errors_, task_.threshold);
  // With no parallax at all, the solvers may have found nothing.
  const bool has_model = fitted.reason == FitReason::none;
  if (!has_model) {
    rows.resize(matches.count);
    std::iota(rows.begin(), rows.end(), 0);
  }
  const std::optional<RayMap> plane = find_plane(task_, rows, plane_fitter_);
  if (!plane) return false;
  const std::vector<float> parallax = parallax_from(matches, *plane);
  const std::vector<int> on_plane = rows_within(parallax, min_parallax(task_));
  if (!has_model || std::ssize(on_plane) > kDominantPlaneShare * best_.inliers) {
    search_off_plane(*plane, parallax);
    find_visible_errors(task_, best_.model, errors_);
  }
  const bool is_flat = !has_relief(parallax);
  if (task_.kind == kEssentialModel) {
    RayMap rotation = fit_rotation(matches, on_plane);
    std::vector<float> turned = parallax_from(matches, rotation);
    const int still = count_within(turned, min_parallax(task_));
    const int moved = count_real_parallax(errors_, task_.threshold, turned, min_parallax(task_));
    if (2 * still > std::ssize(on_plane) && moved < kMinParallaxShare * best_.inliers) {
      rotation = fit_rotation(matches, rows_within(turned, min_parallax(task_)));
      std::ranges::copy(rotation, fitted.model.begin());
      fitted.errors = parallax_from(whole.matches, rotation);
      fitted.threshold = min_parallax(task_);
      fitted.reason = FitReason::pure_rotation;
      return true;
    }
  }
  if (is_flat) fitted.reason = FitReason::flat_scene;
  if (!is_flat && !has_model) fitted.reason = judge_support(task_, best_.model, errors_);
  return is_flat;
}

bool PoseFitter::has_rival_pose(const PoseTask& whole, PoseModel& model) {
  const std::optional<PoseModel> mirrored = mirrored_pose(gather(task_, model, 1).matches, model);
  if (!mirrored) return false;
  PoseModel rival = *mirrored;
  // Perspective may put it far from its own optimum at first.
  const PoseTask inliers{task_.kind, near_.columns(), task_.threshold};
  for (int step = 0; step < kMaxFinalSteps; ++step) refine_once(inliers, {1e6F, 1e6F}, rival);
  rival = polished(whole, rival);
  const auto is_close = [](double one, double other) {
    return std::abs(one - other) < kDistinctRotation;
  };
  if (std::equal(model.begin(), model.begin() + 9, rival.begin(), is_close)) return false;
  const double rival_score = find_errors(task_, rival, errors_);
  const double own_score = find_errors(task_, model, errors_);
  if (rival_score > own_score) model = rival;
  // These are in squared thresholds. So few residuals say little of the noise, so it has a floor.
  const int count = count_within(errors_, task_.threshold);
  const double variance =
      std::max((count - std::max(own_score, rival_score)) / (2 * count - 6), 1.0 / 1024);
  return std::abs(own_score - rival_score) < kRivalVariances * variance;
}

FittedPose PoseFitter::fit(const PoseTask& whole, int max_iterations) {
  FittedPose fitted{.threshold = whole.threshold};
  const int size = sample_size_of(whole.kind);
  if (whole.matches.count <= size) return fitted;
  task_ = whole;
  task_.matches = whole.matches.subset();
  best_ = {};
  InterruptWatch watch;
  fitted.iterations = lo_ransac(*this,
                                gpu_ ? GpuPoseSearch::rounds_for(whole.kind, max_iterations)
                                     : Rounds{kFirstCpuRound, kMaxCpuRound, max_iterations},
                                &watch);
  watch.rethrow();
  find_visible_errors(task_, best_.model, errors_);
  fitted.reason =
      best_.score > 0 ? judge_support(task_, best_.model, errors_) : FitReason::degenerate;
  const bool is_absolute = whole.kind == kAbsoluteModel;
  if (!is_absolute && explain_without_parallax(whole, fitted)) return fitted;
  if (fitted.reason != FitReason::none) {
    if (are_mostly_collinear(task_)) fitted.reason = FitReason::degenerate;
    const int to_rule_out = std::max(task_.matches.count / 10, 2 * size);
    if (fitted.reason == FitReason::chance_support &&
        expected_good_samples(fitted.iterations, to_rule_out) < kAllInlierSamplesToRuleOut)
      fitted.status = FitStatus::out_of_iterations;
    return fitted;
  }
  fitted.model = polished(whole, best_.model);
  if (is_absolute && has_rival_pose(whole, fitted.model)) {
    fitted.reason = FitReason::ambiguous;
    return fitted;
  }
  find_visible_errors(whole, fitted.model, fitted.errors);
  fitted.status = FitStatus::found;
  return fitted;
}

}  // namespace saccade::detail
