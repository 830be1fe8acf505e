// saccade/homography.hpp and registration.hpp.
#include "bind.hpp"
#include "masks.hpp"
#include "pending.hpp"

namespace saccade::python {
namespace {

template <class Real>
using Rows = std::span<const Correspondence<Real>>;
using AnyRows = std::variant<Rows<float>, Rows<double>>;
using Distances = std::optional<std::span<const float>>;
using AnyImage = std::variant<Image<std::uint8_t>, Image<std::uint16_t>, Image<float>, Image<Rgb>>;
using Homography = std::array<double, 9>;

template <class Fit>
std::optional<std::array<double, 9>> matrix_of(const Fit& fit) {
  return fit ? std::optional(fit.homography()) : std::nullopt;
}

/// As booleans, so that it can index the matches.
template <class Fit>
std::span<const bool> mask_of(const Fit& fit) {
  return {reinterpret_cast<const bool*>(fit.mask().data()), fit.mask().size()};
}

HomographyFit estimate(HomographyEstimator& estimator, AnyRows matches, Distances distances) {
  const std::span<const float> guide = distances.value_or(std::span<const float>());
  return std::visit([&](const auto& rows) { return estimator.estimate(rows, guide); }, matches);
}

/// Solves those of the problems whose rows are of `Real`.
template <class Real>
void estimate_some(HomographyEstimator& estimator, const std::vector<AnyRows>& matches,
                   const std::vector<Distances>& distances, std::vector<HomographyFit>& fits) {
  std::vector<FitProblem<Real>> problems;
  std::vector<std::size_t> places;
  for (std::size_t index = 0; index < matches.size(); ++index) {
    if (const auto* rows = std::get_if<Rows<Real>>(&matches[index])) {
      problems.push_back({*rows, distances[index].value_or(std::span<const float>())});
      places.push_back(index);
    }
  }
  const std::vector<HomographyFit> solved = estimator.estimate_batch(problems);
  for (std::size_t index = 0; index < places.size(); ++index) fits[places[index]] = solved[index];
}

std::vector<HomographyFit> estimate_batch(HomographyEstimator& estimator,
                                          const std::vector<AnyRows>& matches,
                                          const std::optional<std::vector<Distances>>& given) {
  const std::vector<Distances> distances = given.value_or(std::vector<Distances>(matches.size()));
  if (distances.size() != matches.size()) {
    throw InvalidArgument("there are " + std::to_string(matches.size()) + " sets of matches and " +
                          std::to_string(distances.size()) + " of distances; give one each");
  }
  std::vector<HomographyFit> fits(matches.size());
  estimate_some<float>(estimator, matches, distances, fits);
  estimate_some<double>(estimator, matches, distances, fits);
  return fits;
}

void define_fit_enums(nb::module_& module) {
  define_enum<MotionModel>(
      module, "MotionModel",
      "A homography needs 4 matches, an affine map 3, a similarity 2 and a translation 1.",
      {{"homography", MotionModel::homography},
       {"affine", MotionModel::affine},
       {"similarity", MotionModel::similarity},
       {"translation", MotionModel::translation}});
  define_enum<FitMethod>(
      module, "FitMethod",
      "'auto' (MSAC) keeps the model with the most and closest inliers, 'ransac' that with the "
      "most, and 'lmeds' that with the least median error.",
      {{"automatic", FitMethod::automatic},
       {"ransac", FitMethod::ransac},
       {"lmeds", FitMethod::lmeds}});
  define_enum<FitStatus>(module, "FitStatus",
                         "Whether a model was found, or more iterations might find one.",
                         {{"found", FitStatus::found},
                          {"out_of_iterations", FitStatus::out_of_iterations},
                          {"no_model", FitStatus::no_model}});
  define_enum<FitReason>(module, "FitReason", "Why there is no model. str() gives a phrase.",
                         {{"none", FitReason::none},
                          {"too_few_matches", FitReason::too_few_matches},
                          {"degenerate", FitReason::degenerate},
                          {"chance_support", FitReason::chance_support},
                          {"low_coverage", FitReason::low_coverage},
                          {"ambiguous", FitReason::ambiguous},
                          {"pure_rotation", FitReason::pure_rotation},
                          {"flat_scene", FitReason::flat_scene}});
}

void define_estimator(nb::module_& module) {
  using Options = HomographyOptions;
  define_record<Options>(
      module, "HomographyOptions", "How a model is fitted.",
      {{"model", &Options::model,
        "The kind of map to fit. One with fewer parameters needs fewer samples."},
       {"method", &Options::method,
        "The score that chooses the best model. 'lmeds' finds its own threshold, but needs over "
        "50% inliers."},
       {"threshold", &Options::threshold,
        "An inlier's reprojection error is under this many pixels, above 0. Raising it keeps "
        "noisier matches, but admits outliers."},
       {"max_iterations", &Options::max_iterations,
        "The most samples to draw, 1 to 100,000,000. Raising it copes with fewer inliers, and "
        "costs time only on hard problems."},
       {"seed", &Options::seed,
        "Seeds the samples, 0 to 2**32 - 1. The same seed, input and device give the same bits."}});
  using Fit = HomographyFit;
  define_record<Fit>(
      module, "HomographyFit", "A model, or the reason for none. It is true if there is one.",
      {{"homography", matrix_of<Fit>,
        "The 3x3 matrix from the first image to the second, or None."},
       {"status", &Fit::status, "Whether a model was found."},
       {"reason", &Fit::reason, "Why there is no model."},
       {"mask", mask_of<Fit>, "For each match, whether it is an inlier."},
       {"inliers", &Fit::inliers, "The number of inliers."},
       {"residual", &Fit::residual, "The inliers' RMS reprojection error, in pixels."},
       {"threshold", &Fit::threshold,
        "The inlier threshold in pixels: the option's, or the one that LMedS found."},
       {"iterations", &Fit::iterations, "The number of minimal samples drawn."}},
      "Fitted");
  Class<HomographyEstimator>(module, "HomographyEstimator",
                             "Fits a model to matched points, many of them wrong, by LO-RANSAC.")
      .init<Device, Options>({"device", "options"})
      .method("estimate", {"matches", "distances"}, estimate,
              "matches has rows of x1, y1, x2, y2 in pixels. Given each one's descriptor distance, "
              "those with the smallest are sampled most often, as in PROSAC.")
      .method("estimate_batch", {"matches", "distances"}, estimate_batch,
              "Solves many problems in parallel. Each result is what estimate would give.");
}

void define_registration(nb::module_& module) {
  using Options = RegistrationOptions;
  define_record<Options>(
      module, "RegistrationOptions", "How two images are aligned.",
      {{"max_features", &Options::max_features,
        "The most keypoints in each image, 16 to 16,384. More find a smaller overlap, and take "
        "longer."},
       {"model", &Options::model, "The kind of map to fit. One with fewer parameters is steadier."},
       {"threshold", &Options::threshold,
        "An inlier's reprojection error is under this many pixels, above 0. Raising it tolerates "
        "more parallax, but admits outliers."},
       {"tilted_views", &Options::tilted_views,
        "If the first try fails, tries smaller copies, SIFT, correlation and tilted views. 'No "
        "model' then takes some tens of times as long."},
       {"seed", &Options::seed,
        "Seeds the samples, 0 to 2**32 - 1. The same seed, input and device give the same bits."},
       {"surf", &Options::surf,
        "If set, the first try uses SURF's keypoints in place of ORB's, which takes longer."},
       {"sift", &Options::sift,
        "The same for SIFT's keypoints. At most one of the two may be set."}});
  define_enum<Sampling>(
      module, "Sampling",
      "How warp reads between pixels. 'bicubic' keeps more detail, and 'area' does not alias where "
      "it shrinks.",
      {{"bilinear", Sampling::bilinear}, {"bicubic", Sampling::bicubic}, {"area", Sampling::area}});
  define_record<Alignment>(
      module, "Alignment", "A model, or the reason for none. It is true if there is one.",
      {{"homography", matrix_of<Alignment>,
        "The 3x3 matrix from the first image to the second, or None."},
       {"reason", &Alignment::reason, "Why there is no model."},
       {"matches", &Alignment::matches,
        "The rows of x1, y1, x2, y2, in pixels, that the model was fitted to."},
       {"mask", mask_of<Alignment>, "For each match, whether it is an inlier."},
       {"inliers", &Alignment::inliers, "The number of inliers."},
       {"residual", &Alignment::residual, "The inliers' RMS reprojection error, in pixels."},
       {"used_tilted_views", &Alignment::used_tilted_views, "Whether the later tries were made."},
       Field<Alignment>("coverage", &Alignment::coverage,
                        "The share of the overlap's texture that confirms the model, from 0 to 1.")
           .with_default()},
      "Fitted");
  const auto align = [](Registration& registration, AnyImageView first,
                        std::optional<AnyImageView> second, Mask first_mask, Mask second_mask,
                        std::optional<Homography> guess) {
    if (second)
      return registration.align(first, *second,
                                {mask_view(first_mask), mask_view(second_mask), guess});
    return registration.align(first,
                              AlignmentHints{mask_view(first_mask), mask_view(second_mask), guess});
  };
  const auto set_reference = [](Registration& registration, AnyImageView reference, Mask mask) {
    registration.set_reference(reference, mask_view(mask));
  };
  const auto warp = [](Registration& registration, AnyImageView image, const Homography& homography,
                       int width, int height, std::optional<Sampling> sampling) {
    const auto warp_view = [&](const auto& view) -> AnyImage {
      return {registration.warp(view, homography, width, height,
                                sampling.value_or(Sampling::bilinear))};
    };
    return std::visit(warp_view, image);
  };
  const auto submit = [](Registration& registration, AnyImageView first, AnyImageView second,
                         Mask first_mask, Mask second_mask, std::optional<Homography> guess) {
    return registration.submit(first, second,
                               {mask_view(first_mask), mask_view(second_mask), guess});
  };
  using Images = std::vector<AnyImageView>;
  const auto align_batch = [](Registration& registration, const Images& firsts,
                              const Images& seconds) {
    return registration.align_batch(firsts, seconds);
  };
  define_pending<Alignment>(module, "PendingAlignment");
  Class<Registration>(module, "Registration",
                      "Finds the motion between two images, to a fraction of a pixel. They are "
                      "grey uint8, uint16 or float32, or uint8 colour. Call align with a pair, or "
                      "set_reference once and then align with each frame.")
      .init<Device, Options>({"device", "options"})
      .method("align", {"first", "second", "first_mask", "second_mask", "guess"}, align,
              "Finds the map from first, which becomes the reference, to second. With one image, "
              "finds the map from the reference to it, and second_mask is that image's. An image "
              "is ignored where its mask is zero. guess is a 3x3 matrix that is right to about a "
              "twentieth of their size.")
      .method("submit", {"first", "second", "first_mask", "second_mask", "guess"}, submit,
              "As align for a pair, but it returns at once, several calls overlap, and the "
              "reference stays.")
      .method("align_batch", {"firsts", "seconds"}, align_batch,
              "Submits each first image with its second, and waits for all.")
      .method("set_reference", {"reference", "mask"}, set_reference,
              "Copies an image and computes its features, as the reference for align.")
      .method("warp", {"image", "homography", "width", "height", "sampling"}, warp,
              "An image of the same depth whose pixel p is image at homography @ p, or 0 outside "
              "it. Given the second image and an Alignment's homography, it lays the second over "
              "the first. sampling is 'bilinear' unless given.");
}

}  // namespace

void define_fitting(nb::module_& module) {
  define_fit_enums(module);
  define_estimator(module);
  define_registration(module);
}

}  // namespace saccade::python
