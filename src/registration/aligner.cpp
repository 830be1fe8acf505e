#include "registration/aligner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "match/layout.hpp"
#include "registration/tilted_views.hpp"
#include "runtime/device_context.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

constexpr int kMinFeatures = 16;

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

constexpr int kMinPatches = 12;  // The inlier patches that make a model.

// The first try needs no further test if this many of the grid's patches are inliers, and this
// share of those that have texture.
constexpr int kSureGridPatches = 60;
constexpr double kSureFirstTryCoverage = 0.7;
// So many keypoints must be inliers too, and one in so many of the cap. On a repeated pattern, few
// matches pass the ratio test.
constexpr int kSureMatches = 30;
constexpr int kFeaturesPerSureMatch = 20;

// Patches polish a model whose cells had samples at most this many pixels apart.
constexpr double kMaxPolishedStep = 4;

HomographyOptions fit_options(const RegistrationOptions& options, int iterations,
                              float threshold_ratio = 1) {
  return {.model = options.model,
          .threshold = options.threshold * threshold_ratio,
          .max_iterations = iterations,
          .seed = options.seed};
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
  if (options.surf && options.sift) throw InvalidArgument("surf and sift are both set; choose one");
  check_homography_options(fit_options(options, kKeypointIterations));
  const StageSettings settings{registration_orb_options(options),
                               make_match_filter(kRegistrationMatching),
                               options.surf || options.sift};
  DeviceContext& context = *DeviceContext::of(device);
  return device.backend() == Backend::cpu ? make_cpu_stages(context.pool(), settings)
                                          : make_gpu_stages(context.gpu(), settings);
}

bool has_model(const TrackedPatches& tracked) {
  return tracked.fit.status == kFitFound && tracked.fit.inliers >= kMinPatches;
}

bool has_moved(const PlanarTransform& guess, const TrackedPatches& tracked) {
  return std::ranges::any_of(tracked.pairs, [&](const PointPair& pair) {
    const Point apart = minus(transfer_point(guess, pair), transfer_point(tracked.fit.map, pair));
    return square(apart.x) + square(apart.y) > square(kConvergedPixels);
  });
}

int grid_inliers(const TrackedPatches& tracked, float threshold) {
  return static_cast<int>(std::ranges::count_if(
      tracked.pairs.subspan(tracked.first_on_grid), [&](const PointPair& pair) {
        return squared_error(tracked.fit.map, pair) < square(threshold);
      }));
}

void check_guess(const Matrix3& guess) {
  if (!std::isnormal(determinant(guess))) {
    throw InvalidArgument("the guess is singular or not finite; give a homography");
  }
}

}  // namespace

Aligner::Aligner(const Device& device, const RegistrationOptions& options)
    : device_(device), options_(options), stages_(make_stages(device, options)), results_(device) {
  if (options.surf || options.sift) blobs_.emplace(device, options);
}

GreyView Aligner::checked_grey(const AnyImageView& image, const GreyView& mask,
                               std::string_view name, int which) {
  const GreyView grey = std::visit(
      [&]<class Pixel>(const ImageView<Pixel>& view) {
        check_image(view, name, device_.backend());
        if constexpr (std::is_same_v<Pixel, std::uint8_t>) {
          return view;
        } else {
          return narrowings_[which].narrow(view);
        }
      },
      image);
  if (mask.memory != Memory::host) throw InvalidArgument("a mask must be in host memory");
  check_masked_images({&grey, 1}, {&mask, 1}, device_.backend());
  return grey;
}

void Aligner::keep_reference_mask(const GreyView& mask) {
  reference_mask_ = {mask.width, mask.height};
  rows_of(mask).copy_to(reference_mask_.data());
}

void Aligner::set_reference(const AnyImageView& reference, const GreyView& mask) {
  const GreyView grey = checked_grey(reference, mask, "reference", kFirstImage);
  reference_.reset();
  keep_reference_mask(mask);
  stages_->set_first(grey);
  if (blobs_) blobs_->set_first(grey);
  reference_ = {0, grey.width, grey.height};
}

Alignment Aligner::align(const AnyImageView* first, const AnyImageView& second,
                         const AlignmentHints& hints) {
  GreyView first_grey;
  if (first != nullptr) {
    first_grey = checked_grey(*first, hints.first_mask, "first image", kFirstImage);
  } else if (!reference_) {
    throw InvalidArgument("there is no reference image; call set_reference first");
  } else if (hints.first_mask.data != nullptr) {
    throw InvalidArgument("first_mask has no image; give the reference's mask to set_reference");
  }
  const GreyView* new_first = first != nullptr ? &first_grey : nullptr;
  const GreyView second_grey = checked_grey(
      second, hints.second_mask, first != nullptr ? "second image" : "frame", kSecondImage);
  if (hints.guess) check_guess(*hints.guess);
  const AlignParams params = make_params(
      first != nullptr ? PackedImage{0, first_grey.width, first_grey.height} : reference_.value(),
      second_grey);
  if (first != nullptr) {
    reference_.reset();
    keep_reference_mask(hints.first_mask);
  }
  const KeypointMatches none;
  const auto [keypoint_fit, first_tracked] = stages_->align(
      params, new_first, second_grey, blobs_ ? blobs_->match(new_first, second_grey) : none);
  reference_ = params.pair.first;
  if (keypoint_fit.status != kFitFound) {
    return search_on(params, hints, {}, static_cast<FitReason>(keypoint_fit.reason));
  }

  const TrackedPatches tracked = refine_until_converged(params, keypoint_fit.map, first_tracked);
  const bool has_hints =
      hints.guess || hints.second_mask.data != nullptr || reference_mask_.size() > 0;
  const int confirming = has_model(tracked) ? grid_inliers(tracked, options_.threshold) : 0;
  const double coverage = confirming / std::max<double>(tracked.usable_on_grid, 1);
  if (!has_hints && confirming >= kSureGridPatches && coverage >= kSureFirstTryCoverage &&
      keypoint_fit.inliers >=
          std::max(kSureMatches, options_.max_features / kFeaturesPerSureMatch)) {
    matches_.clear();
    for (const PointPair& pair : tracked.pairs)
      matches_.push_back({pair.x1, pair.y1, pair.x2, pair.y2});
    return publish(final_matrix<float>(params.patch_fit, tracked.fit, {}, matches_), matches_,
                   coverage);
  }
  return search_on(params, hints,
                   {to_matrix(has_model(tracked) ? tracked.fit.map : keypoint_fit.map)},
                   FitReason::chance_support);
}

AlignParams Aligner::make_params(const PackedImage& first, const GreyView& second) const {
  const auto [smallest, largest] =
      std::minmax({first.width, first.height, second.width, second.height});
  const Extents extents{static_cast<float>(smallest), static_cast<float>(largest)};
  return {{first, {end_of(first), second.width, second.height}, blobs_ ? 0 : options_.max_features},
          make_fit_params(fit_options(options_, kKeypointIterations), extents, true),
          make_fit_params(fit_options(options_, kPatchIterations, kPatchThresholdRatio), extents,
                          false)};
}

TrackedPatches Aligner::refine_until_converged(const AlignParams& params, PlanarTransform guess,
                                               TrackedPatches tracked) {
  for (int iteration = 1;
       iteration < kMaxRefinements && has_model(tracked) && has_moved(guess, tracked);
       ++iteration) {
    guess = tracked.fit.map;
    tracked = stages_->refine(params, guess);
  }
  return tracked;
}

Alignment Aligner::search_on(const AlignParams& params, const AlignmentHints& hints,
                             std::vector<Matrix3> first_guess, FitReason first_reason) {
  const uchar* pixels = stages_->pixels_on_host(params.pair);
  ThreadPool& pool = DeviceContext::of(device_)->pool();
  pool.for_each(2, [&](int which) {
    const bool is_first = which == kFirstImage;
    const PackedImage& image = is_first ? params.pair.first : params.pair.second;
    pyramids_[which].build(pool, {pixels + image.first_byte, image.width, image.height},
                           is_first ? reference_mask_.view() : hints.second_mask);
  });
  const PyramidPair images{pyramids_[kFirstImage], pyramids_[kSecondImage]};

  const auto from_tilted_views = [&] {
    FitParams fit = params.keypoint_fit;
    fit.max_iterations = kViewIterations;
    std::vector<Matrix3> guesses;
    for (const PlanarTransform& guess : search_tilted_views(*stages_, params.pair, fit)) {
      if (guesses.size() < kMaxViewGuesses) guesses.push_back(to_matrix(guess));
    }
    return guesses;
  };
  if (!search_) search_.emplace(device_, options_);
  SearchResult result = search_->search(images, {.from_caller = hints.guess,
                                                 .from_keypoints = std::move(first_guess),
                                                 .from_tilted_views = from_tilted_views});
  Alignment alignment;
  if (result.found) {
    polish(params, images, *result.found);
    const FittedModel& model = result.found->model;
    alignment = publish(model.map, model.matches, result.found->evidence.coverage());
  } else {
    alignment.reason_ = result.reason == FitReason::chance_support ? first_reason : result.reason;
  }
  alignment.used_tilted_views_ = result.made_later_tries;
  return alignment;
}

void Aligner::polish(const AlignParams& params, const PyramidPair& images, Candidate& candidate) {
  const FittedModel& rough = candidate.model;
  const Vec2 middle = Overlap(rough.map, images.first.size(), images.second.size()).centroid;
  if (candidate.step > kMaxPolishedStep * std::max(zoom_at(rough.map, middle), 1.0)) return;
  const TrackedPatches tracked = stages_->refine(params, to_transform(rough.map));
  std::vector<PointPair> pairs;
  std::ranges::copy_if(tracked.pairs, std::back_inserter(pairs), [&](const PointPair& pair) {
    return images.first.allows(pair.x1, pair.y1) && images.second.allows(pair.x2, pair.y2);
  });
  std::optional<FittedModel> fine =
      search_->check().fit_simplest(images, pairs, params.patch_fit.threshold);
  if (fine && fine->inliers >= std::max(rough.inliers, kMinPatches) &&
      disagreement(fine->map, rough.map, rough.matches) < candidate.step / 2) {
    candidate.model = std::move(*fine);
  }
}

Alignment Aligner::publish(const Matrix3& map, std::span<const Correspondence<float>> matches,
                           double coverage) {
  const std::size_t room = std::max<std::size_t>(kPatchCount, matches.size());
  const std::shared_ptr<void> block = results_.acquire(room * (sizeof(matches[0]) + 1));
  auto* kept = static_cast<Correspondence<float>*>(block.get());
  auto* mask = reinterpret_cast<std::uint8_t*>(kept + room);
  std::ranges::copy(matches, kept);
  Alignment alignment;
  alignment.reason_ = FitReason::none;
  alignment.owner_ = block;
  alignment.matches_ = {kept, matches.size()};
  alignment.mask_ = {mask, matches.size()};
  alignment.homography_ = map;
  const Support support = mark_inliers(map, options_.threshold, matches, mask);
  alignment.inliers_ = support.inliers;
  alignment.residual_ = support.residual;
  alignment.coverage_ = coverage;
  return alignment;
}

}  // namespace saccade::detail
