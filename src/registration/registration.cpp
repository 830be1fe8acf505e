// The public Registration: checks its input, chooses which stages to run, and verifies the model.
#include "saccade/registration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "match/layout.hpp"
#include "registration/stages.hpp"
#include "registration/surf_matches.hpp"
#include "registration/tilted_views.hpp"
#include "robust/precision.hpp"
#include "runtime/device_context.hpp"
#include "runtime/pinned_pool.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr int kMinFeatures = 16;
constexpr MatcherOptions kMatching{.ratio = 0.85F, .mutual = true};

// The most RANSAC iterations for keypoint matches, and for each pair of tilted views.
constexpr int kKeypointIterations = 65'536;
constexpr int kViewIterations = 4096;
// Most tracked patches are inliers, so few iterations are needed.
constexpr int kPatchIterations = 256;
// The patches' inlier threshold over the keypoints'. Patches are located far more exactly.
constexpr float kPatchThresholdRatio = 0.5F;

// A refinement that moves a tracked point by more than this many pixels is repeated, since more
// patches may then converge.
constexpr float kConvergedPixels = 2;
constexpr int kMaxRefinements = 6;
constexpr std::size_t kMaxViewGuesses = 3;  // The models from tilted views that are verified.

// A model is confirmed if at least kMinPatches patches are its inliers, and at least one in
// kMaxUsablePerInlier of the usable ones.
constexpr int kMinPatches = 12;
constexpr int kMaxUsablePerInlier = 6;
// A model with this many keypoint inliers needs no confirming, as when the images share only a
// small object.
constexpr int kConvincingMatches = 30;
// One inlier patch constrains the model as much as this many keypoint inliers.
constexpr int kMatchesPerPatch = 8;

HomographyOptions fit_options(const RegistrationOptions& options, int iterations,
                              float threshold_ratio = 1) {
  return {.model = options.model,
          .threshold = options.threshold * threshold_ratio,
          .max_iterations = iterations,
          .seed = options.seed};
}

OrbOptions orb_options(const RegistrationOptions& options) {
  return {.max_features = options.max_features, .fast_threshold = 10, .subpixel = true};
}

std::unique_ptr<Stages> make_stages(const Device& device, const RegistrationOptions& options) {
  if (options.max_features < kMinFeatures) {
    throw InvalidArgument(fmt::format("max_features is {}; it must be at least {}",
                                      options.max_features, kMinFeatures));
  }
  if (options.max_features > kMaxRegistrationFeatures) {
    throw LimitExceeded(fmt::format("max_features is {}; the limit is {}", options.max_features,
                                    kMaxRegistrationFeatures));
  }
  check_homography_options(fit_options(options, kKeypointIterations));
  const StageSettings settings{orb_options(options), make_match_filter(kMatching),
                               options.surf.has_value()};
  DeviceContext& context = *DeviceContext::of(device);
  return device.backend() == Backend::cpu ? make_cpu_stages(context.pool(), settings)
                                          : make_gpu_stages(context.gpu(), settings);
}

bool has_model(const TrackedPatches& tracked) {
  return tracked.fit.status == kFitFound && tracked.fit.inliers >= kMinPatches;
}

bool is_confirmed(const TrackedPatches& tracked) {
  return has_model(tracked) && tracked.fit.inliers * kMaxUsablePerInlier >= tracked.usable;
}

bool outweighs(const TrackedPatches& tracked, const FitReport& keypoint_fit) {
  return has_model(tracked) && tracked.fit.inliers * kMatchesPerPatch >= keypoint_fit.inliers;
}

bool has_moved(const PlanarTransform& guess, const TrackedPatches& tracked) {
  return std::ranges::any_of(tracked.pairs, [&](const PointPair& pair) {
    const Point apart = minus(transfer_point(guess, pair), transfer_point(tracked.fit.map, pair));
    return square(apart.x) + square(apart.y) > square(kConvergedPixels);
  });
}

}  // namespace

class Aligner {
 public:
  Aligner(const Device& device, const RegistrationOptions& options)
      : device_(device),
        options_(options),
        stages_(make_stages(device, options)),
        results_(device) {
    if (options.surf) {
      SurfOptions surf = *options.surf;
      if (surf.max_features == 0 || surf.max_features > options.max_features) {
        surf.max_features = options.max_features;
      }
      surf_.emplace(device, surf, kMatching);
    }
  }

  void set_reference(const GreyView& reference) {
    check_image(reference, "reference", device_.backend());
    reference_.reset();
    stages_->set_first(reference);
    if (surf_) surf_->set_first(reference);
    reference_ = {0, reference.width, reference.height};
  }

  /// A null `first` means the reference.
  Alignment align(const GreyView* first, const GreyView& second) {
    if (first != nullptr) {
      check_image(*first, "first image", device_.backend());
    } else if (!reference_) {
      throw InvalidArgument("there is no reference image; call set_reference first");
    }
    check_image(second, first != nullptr ? "second image" : "frame", device_.backend());
    const AlignParams params = make_params(
        first != nullptr ? PackedImage{0, first->width, first->height} : reference_.value(),
        second);
    if (first != nullptr) reference_.reset();
    const KeypointMatches none;
    const auto [keypoint_fit, first_tracked] =
        stages_->align(params, first, second, surf_ ? surf_->match(first, second) : none);
    reference_ = params.pair.first;

    Alignment failure;
    failure.reason_ = static_cast<FitReason>(keypoint_fit.reason);
    if (keypoint_fit.status == kFitFound) {
      const TrackedPatches tracked =
          refine_until_converged(params, keypoint_fit.map, first_tracked);
      const bool is_convincing = keypoint_fit.inliers >= kConvincingMatches;
      if (is_confirmed(tracked) || (is_convincing && outweighs(tracked, keypoint_fit))) {
        return publish(params.patch_fit, tracked.fit, tracked.pairs);
      }
      if (is_convincing) {
        return publish(params.keypoint_fit, keypoint_fit, stages_->keypoint_pairs());
      }
      failure.reason_ = FitReason::chance_support;
    }
    if (!options_.tilted_views) return failure;
    Alignment alignment = try_tilted_views(params).value_or(failure);
    alignment.used_tilted_views_ = true;
    return alignment;
  }

  Image<std::uint8_t> warp(const GreyView& image, const Matrix3& h, int width, int height) {
    check_image(image, "image", device_.backend());
    check_image_size(width, height, "warped image");
    const double largest = std::abs(std::ranges::max(h, {}, [](double x) { return std::abs(x); }));
    if (largest == 0 || !std::ranges::all_of(h, [](double x) { return std::isfinite(x); })) {
      throw InvalidArgument("the homography is all zero or not finite; was a model found?");
    }
    // A power of two brings any scale within a float's range, and rounds nothing.
    const auto entry = [&](int index) {
      return static_cast<float>(std::scalbn(h[index], -std::ilogb(largest)));
    };
    const auto row = [&](int first) {
      return point(entry(first), entry(first + 1), entry(first + 2));
    };
    Image<std::uint8_t> warped(width, height);
    stages_->warp({{0, image.width, image.height}, width, height, row(0), row(3), row(6)}, image,
                  {warped.data(), warped.size()});
    return warped;
  }

 private:
  [[nodiscard]] AlignParams make_params(const PackedImage& first, const GreyView& second) const {
    const auto [smallest, largest] =
        std::minmax({first.width, first.height, second.width, second.height});
    const Extents extents{static_cast<float>(smallest), static_cast<float>(largest)};
    return {
        {first, {end_of(first), second.width, second.height}, surf_ ? 0 : options_.max_features, 1},
        make_fit_params(fit_options(options_, kKeypointIterations), extents, true),
        make_fit_params(fit_options(options_, kPatchIterations, kPatchThresholdRatio), extents,
                        false)};
  }

  /// Refines until the model stops moving. `tracked` is the result of refining `guess` once.
  TrackedPatches refine_until_converged(const AlignParams& params, PlanarTransform guess,
                                        TrackedPatches tracked) {
    for (int iteration = 1;
         iteration < kMaxRefinements && has_model(tracked) && has_moved(guess, tracked);
         ++iteration) {
      guess = tracked.fit.map;
      tracked = stages_->refine(params, guess);
    }
    return tracked;
  }

  std::optional<Alignment> try_tilted_views(const AlignParams& params) {
    FitParams fit = params.keypoint_fit;
    fit.max_iterations = kViewIterations;
    std::vector<PlanarTransform> guesses = search_tilted_views(*stages_, params.pair, fit);
    guesses.resize(std::min(guesses.size(), kMaxViewGuesses));
    for (const PlanarTransform& guess : guesses) {
      if (std::optional<Alignment> alignment = confirm(params, guess)) return alignment;
    }
    return std::nullopt;
  }

  /// Refines from coarse to fine, since the guess is only as exact as its views were large. The
  /// smallest patches that confirm it give the result, because a large image may have no detail at
  /// its own scale.
  std::optional<Alignment> confirm(const AlignParams& params, PlanarTransform guess) {
    std::optional<Alignment> confirmed;
    const int coarsest = std::ilogb(view_downscale(params.pair)) + 1;
    for (int octave = coarsest; octave >= 0; --octave) {
      AlignParams coarse = params;
      coarse.pair.patch_scale = std::ldexp(1.0F, octave);
      coarse.patch_fit.threshold *= coarse.pair.patch_scale;
      const TrackedPatches tracked =
          refine_until_converged(coarse, guess, stages_->refine(coarse, guess));
      if (has_model(tracked)) guess = tracked.fit.map;
      if (octave < coarsest && is_confirmed(tracked)) {
        confirmed = publish(coarse.patch_fit, tracked.fit, tracked.pairs);
      }
    }
    return confirmed;
  }

  Alignment publish(const FitParams& fit_params, const FitReport& fit,
                    std::span<const PointPair> pairs) {
    const std::size_t room = std::max(kPatchCount, options_.max_features);
    const std::shared_ptr<void> block = results_.acquire(room * (sizeof(PointPair) + 1));
    auto* matches = static_cast<Correspondence<float>*>(block.get());
    auto* mask = reinterpret_cast<std::uint8_t*>(matches + room);
    std::ranges::transform(pairs, matches, [](const PointPair& pair) {
      return Correspondence<float>{pair.x1, pair.y1, pair.x2, pair.y2};
    });
    Alignment alignment;
    alignment.reason_ = FitReason::none;
    alignment.owner_ = block;
    alignment.matches_ = {matches, pairs.size()};
    alignment.mask_ = {mask, pairs.size()};
    alignment.homography_ = final_matrix(fit_params, fit, {}, alignment.matches_);
    const Support support =
        mark_inliers(alignment.homography_, options_.threshold, alignment.matches_, mask);
    alignment.inliers_ = support.inliers;
    alignment.residual_ = support.residual;
    return alignment;
  }

  Device device_;
  RegistrationOptions options_;
  std::unique_ptr<Stages> stages_;
  PinnedPool results_;
  std::optional<PackedImage> reference_;
  std::optional<SurfMatches> surf_;
};

}  // namespace detail

Registration::Registration(const Device& device, const RegistrationOptions& options)
    : aligner_(std::make_unique<detail::Aligner>(device, options)) {}
Registration::Registration(Registration&& other) noexcept = default;
Registration& Registration::operator=(Registration&& other) noexcept = default;
Registration::~Registration() = default;

Alignment Registration::align(const ImageView<std::uint8_t>& first,
                              const ImageView<std::uint8_t>& second) {
  return aligner_->align(&first, second);
}

void Registration::set_reference(const ImageView<std::uint8_t>& reference) {
  aligner_->set_reference(reference);
}

Alignment Registration::align(const ImageView<std::uint8_t>& frame) {
  return aligner_->align(nullptr, frame);
}

Image<std::uint8_t> Registration::warp(const ImageView<std::uint8_t>& image,
                                       const std::array<double, 9>& homography, int width,
                                       int height) {
  return aligner_->warp(image, homography, width, height);
}

}  // namespace saccade
