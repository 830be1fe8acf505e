#include "robust/fit_params.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/limits.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

static_assert(kMethodMsac == static_cast<int>(FitMethod::automatic) &&
              kMethodRansac == static_cast<int>(FitMethod::ransac) &&
              kMethodLmeds == static_cast<int>(FitMethod::lmeds));
static_assert(kFitFound == static_cast<int>(FitStatus::found) &&
              kFitOutOfIterations == static_cast<int>(FitStatus::out_of_iterations) &&
              kFitNoModel == static_cast<int>(FitStatus::no_model));
static_assert(kFitAccepted == static_cast<int>(FitReason::none) &&
              kTooFewMatches == static_cast<int>(FitReason::too_few_matches) &&
              kDegenerateFit == static_cast<int>(FitReason::degenerate) &&
              kChanceSupport == static_cast<int>(FitReason::chance_support));

// The threshold's range, in pixels. Within it, the squares of the threshold and of its fractions
// still fit a float.
constexpr float kMinThreshold = 1e-12F;
constexpr float kMaxThreshold = 1e12F;

int sample_size(MotionModel model) {
  if (model == MotionModel::translation) return kTranslationSample;
  if (model == MotionModel::similarity) return kSimilaritySample;
  return model == MotionModel::affine ? kAffineSample : kHomographySample;
}

}  // namespace

void check_homography_options(const HomographyOptions& options) {
  const bool is_in_range = options.threshold >= kMinThreshold && options.threshold <= kMaxThreshold;
  if (!is_in_range) {
    throw InvalidArgument(
        fmt::format("the threshold is {} pixels; it must be above 0, from {} to {}",
                    options.threshold, kMinThreshold, kMaxThreshold));
  }
  check_max_iterations(options.max_iterations);
}

void check_max_iterations(int max_iterations) {
  if (max_iterations < 1) {
    throw InvalidArgument(
        fmt::format("max_iterations is {}; it must be at least 1", max_iterations));
  }
  if (max_iterations > kMaxFitIterations) {
    throw LimitExceeded(
        fmt::format("max_iterations is {}; the limit is {}", max_iterations, kMaxFitIterations));
  }
}

FitParams make_fit_params(const HomographyOptions& options, Extents extents, bool has_distances) {
  // The tolerances shrink with the extents, because points that all lie within a few thresholds may
  // still determine a model, if they fit it far better than that.
  const auto at_most = [](float limit, float length) {
    return length > 0 ? std::min(limit, length) : limit;
  };
  return {.problem_count = 1,
          .has_distances = has_distances ? 1 : 0,
          .sample_size = sample_size(options.model),
          .method = static_cast<int>(options.method),
          .seed = options.seed,
          .max_iterations = options.max_iterations,
          .threshold = options.threshold,
          .min_height = at_most(options.threshold, extents.least / 100),
          .min_radius = at_most(options.threshold / 256, extents.most * 2e-5F)};
}

}  // namespace saccade::detail
