#include "registration/model_search.hpp"

#include <algorithm>
#include <cmath>

#include "registration/gradient_field.hpp"
#include "runtime/device_context.hpp"

namespace saccade::detail {
namespace {

// What the cells must say of a model for it to count: see CellEvidence. The best of a few hundred
// thousand shifts, turns and zooms of unrelated images stays under this significance.
constexpr double kMinSignificance = 22;
// Keypoints make a few guesses, and are evidence themselves.
constexpr double kMinKeypointSignificance = 12;
// The coverage and the spread that a model needs, from the least suspect to the most.
constexpr std::array<double, 2> kMinCoverage{0.16, 0.45};
constexpr std::array<double, 2> kMinSpread{0.15, 0.4};
// Where the confirming cells match almost exactly, the images are from one sensor, and a cell that
// disagrees means more. Suspicion rises between these correlations, and sooner for a mere shift,
// which is how a caption differs between images.
constexpr std::array<double, 2> kSuspectCorrelations{0.75, 0.92};
constexpr std::array<double, 2> kSuspectShiftCorrelations{0.5, 0.62};
// If all texture is in a smaller part than this and stays where it is, it is taken for a scale bar.
constexpr double kMinStillTextureSpread = 0.13;
// A model with this much needs no more tries.
constexpr double kSureCoverage = 0.6;
constexpr double kSureSignificance = 45;

// A peak of the correlation is tested as a rival only if it reaches this share of the highest.
constexpr float kMinRivalPeakRatio = 0.6F;
constexpr int kMaxRivals = 3;
// A rival fits alike if it has this share of the best model's correlation, and falls short of a
// perfect one by less than this many times as much.
constexpr float kRivalRatio = 0.75F;
constexpr float kRivalShortfall = 1.7F;
// The share of the first image's longest side by which the caller's guess may be off.
constexpr double kGuessReach = 0.08;
// One try's steps are too short to keep this many threads busy.
constexpr int kSpareThreads = 6;

/// How far a map is from a candidate on the candidate's cells, in their samples.
double samples_apart(const Candidate& candidate, const Matrix3& map) {
  return disagreement(candidate.model.map, map, candidate.model.matches) / candidate.step;
}

bool is_significant(const Candidate& candidate) {
  return candidate.evidence.significance() >=
         (candidate.source == GuessSource::keypoints ? kMinKeypointSignificance : kMinSignificance);
}

/// From 0 to 1: how much the candidate looks like something drawn over both images.
double suspicion_of(const Candidate& candidate) {
  // Among the many tilted views, some shrink the overlap until a caption fills much of it.
  if (candidate.source == GuessSource::tilted_views) return 1;
  const Correspondence<float>& match = candidate.model.matches[candidate.model.matches.size() / 2];
  const Vec2 to = map_point(candidate.model.map, {match.x1, match.y1});
  const bool is_shift =
      samples_apart(candidate, shift_by({to.x - match.x1, to.y - match.y1})) < 0.25;
  const auto [low, high] = is_shift ? kSuspectShiftCorrelations : kSuspectCorrelations;
  return std::clamp((candidate.evidence.strong_correlation - low) / (high - low), 0.0, 1.0);
}

bool is_acceptable(const Candidate& candidate) {
  const CellEvidence& evidence = candidate.evidence;
  if (!is_significant(candidate) || evidence.coverage() < kMinCoverage[0]) return false;
  // Captions, dust and a lens's rim stay where they are, so a model that moves nothing needs most.
  const bool is_still = samples_apart(candidate, kIdentityMap) < 1;
  if (is_still && evidence.texture_spread < kMinStillTextureSpread) return false;
  const double suspicion = is_still ? 1 : suspicion_of(candidate);
  const int counted =
      evidence.confirming + evidence.contradicting + (is_still ? evidence.one_sided : 0);
  return evidence.confirming + evidence.displaced >=
             counted * std::lerp(kMinCoverage[0], kMinCoverage[1], suspicion) &&
         evidence.spread >= std::lerp(kMinSpread[0], kMinSpread[1], suspicion);
}

bool is_sure(const Candidate& candidate) {
  return is_acceptable(candidate) && candidate.evidence.coverage() >= kSureCoverage &&
         candidate.evidence.significance() >= kSureSignificance;
}

bool fits_alike(const Candidate& best, const Candidate& rival) {
  const float own = best.evidence.correlation;
  const float other = rival.evidence.correlation;
  return is_significant(rival) && samples_apart(best, rival.model.map) > kCellReach &&
         other > kRivalRatio * own && 1 - other < kRivalShortfall * (1 - own) + 0.05F;
}

}  // namespace

ModelSearch::ModelSearch(const Device& device, const RegistrationOptions& options)
    : device_(device),
      options_(options),
      pool_(DeviceContext::of(device)->pool()),
      has_spare_threads_(pool_.threads() >= kSpareThreads),
      check_(pool_, {.model = options.model, .threshold = options.threshold, .seed = options.seed}),
      shifts_(pool_),
      turns_(pool_) {}

KeypointGuesses& ModelSearch::keypoints() {
  return keypoints_ ? *keypoints_ : keypoints_.emplace(device_, options_);
}

ModelSearch::Guesses ModelSearch::check_ahead(const PyramidPair& images,
                                              std::vector<Matrix3> maps) const {
  std::vector<Candidate> checked(has_spare_threads_ ? maps.size() : 0);
  pool_.for_each(static_cast<int>(checked.size()),
                 [&](int index) { checked[index] = check_.check(images, maps[index]); });
  return {std::move(maps), std::move(checked)};
}

bool ModelSearch::test(const PyramidPair& images, Guesses guesses, GuessSource source) {
  for (std::size_t index = 0; index < guesses.maps.size(); ++index) {
    const Matrix3& guess = guesses.maps[index];
    const auto repeats = [&](const Candidate& known) {
      return is_significant(known) &&
             samples_apart(known, guess) < (is_acceptable(known) ? kCellReach / 2 : 1);
    };
    if (std::ranges::any_of(candidates_, repeats)) continue;
    candidates_.push_back(guesses.checked.empty() ? check_.check(images, guess)
                                                  : std::move(guesses.checked[index]));
    candidates_.back().source = source;
    if (is_sure(candidates_.back())) return true;
  }
  return false;
}

bool ModelSearch::test(const PyramidPair& images, std::vector<Matrix3> maps, GuessSource source) {
  return test(images, check_ahead(images, std::move(maps)), source);
}

bool ModelSearch::follow_guess(const PyramidPair& images, const Matrix3& guess) {
  const Size size = images.first.size();
  const Vec2 centre{size.width / 2.0, size.height / 2.0};
  const Matrix3 back = invert(guess);
  std::vector<Matrix3> guesses{guess};
  for (const Matrix3& map : leading_maps(shifts_.shifts_of(images, guess))) {
    const Vec2 moved = map_point(compose(back, map), centre);
    if (std::hypot(moved.x - centre.x, moved.y - centre.y) <= kGuessReach * size.longest()) {
      guesses.push_back(map);
    }
  }
  return test(images, std::move(guesses), GuessSource::correlation) || best() != nullptr;
}

void ModelSearch::make_later_tries(const PyramidPair& images, const GivenGuesses& given) {
  const bool has_mask = images.first.has_mask() || images.second.has_mask();
  if (!has_mask && KeypointGuesses::are_large(images) &&
      test(images, keypoints().from_orb(images), GuessSource::keypoints))
    return;
  struct Try {
    GuessSource source;
    std::function<std::vector<Matrix3>()> guess;
    std::optional<Guesses> made_ahead{};
  };
  const bool may_turn = options_.model != MotionModel::translation;
  std::vector<Try> tries{
      {GuessSource::keypoints, [&] { return keypoints().from_sift(images); }},
      {GuessSource::correlation, [&] { return leading_maps(shifts_.translations(images)); }},
      {GuessSource::correlation,
       [&] { return leading_maps(turns_.similarities(images, may_turn)); }}};
  if (may_turn) tries.push_back({GuessSource::tilted_views, given.from_tilted_views});
  // On the CPU, keypoints keep all threads busy, and the tilted views cost more than all the rest.
  if (has_spare_threads_ && device_.backend() != Backend::cpu) {
    pool_.for_each(static_cast<int>(tries.size()), [&](int index) {
      tries[index].made_ahead = check_ahead(images, tries[index].guess());
    });
  }
  for (Try& next : tries) {
    if (next.source == GuessSource::tilted_views && best() != nullptr) return;
    if (!next.made_ahead) next.made_ahead = check_ahead(images, next.guess());
    if (test(images, std::move(*next.made_ahead), next.source)) return;
  }
}

const Candidate* ModelSearch::best() const {
  const Candidate* best = nullptr;
  for (const Candidate& candidate : candidates_) {
    if (is_acceptable(candidate) &&
        (best == nullptr || candidate.evidence.significance() > best->evidence.significance())) {
      best = &candidate;
    }
  }
  return best;
}

FitReason ModelSearch::reason_for_none() const {
  FitReason reason = FitReason::chance_support;
  for (const Candidate& candidate : candidates_) {
    const CellEvidence& evidence = candidate.evidence;
    if (evidence.undecided > 2 * (evidence.confirming + evidence.contradicting) + 4)
      return FitReason::ambiguous;
    const bool has_exact_part =
        evidence.confirming >= 4 && evidence.strong_correlation >= kSuspectCorrelations[1];
    if (is_significant(candidate) || has_exact_part) reason = FitReason::low_coverage;
  }
  return reason;
}

SearchResult ModelSearch::search(const PyramidPair& images, const GivenGuesses& given) {
  candidates_.clear();
  SearchResult result;
  // The caller has said which of several like models is meant.
  const bool is_guided = given.from_caller && follow_guess(images, *given.from_caller);
  if (!is_guided) {
    // The first try knew nothing of the masks, so ORB has another with them.
    const bool has_mask = images.first.has_mask() || images.second.has_mask();
    const bool is_settled =
        test(images, given.from_keypoints, GuessSource::keypoints) ||
        test(images, given.from_correlation, GuessSource::correlation) ||
        (has_mask && test(images, keypoints().from_orb(images), GuessSource::keypoints));
    result.made_later_tries = !is_settled && options_.tilted_views;
    if (result.made_later_tries) make_later_tries(images, given);
  }
  if (best() == nullptr) {
    result.reason = reason_for_none();
    return result;
  }
  if (!is_guided) {
    // A repeated pattern fits as well when it is shifted by its period.
    std::vector<Matrix3> rivals =
        leading_maps(shifts_.shifts_of(images, best()->model.map), kMinRivalPeakRatio);
    std::erase_if(rivals,
                  [&](const Matrix3& map) { return samples_apart(*best(), map) <= kCellReach; });
    rivals.resize(std::min<std::size_t>(rivals.size(), kMaxRivals));
    for (const Matrix3& rival : rivals) test(images, std::vector{rival}, GuessSource::correlation);
    if (std::ranges::any_of(candidates_,
                            [&](const Candidate& rival) { return fits_alike(*best(), rival); })) {
      result.reason = FitReason::ambiguous;
      return result;
    }
  }
  result.found = *best();
  check_.refine(images, *result.found);
  return result;
}

}  // namespace saccade::detail
