#include "commands/detector.hpp"

#include <fmt/core.h>

namespace saccade::cli {

void add_feature_flags(const Flags& flags, DetectorOptions& options) {
  const Flags features = flags.group("Features");
  features.choice(
      "--features", "The kind", options.kind,
      {{"orb", FeatureKind::orb}, {"surf", FeatureKind::surf}, {"sift", FeatureKind::sift}});
  const int orb_most = options.orb.max_features;
  const int surf_most = options.surf.max_features;
  features.add_integer(
      "--max-features",
      fmt::format("The most to keep in an image ({}{})", orb_most,
                  surf_most == 0          ? "; SURF and SIFT keep all"
                  : surf_most == orb_most ? ""
                                          : fmt::format("; SURF and SIFT {}", surf_most)),
      std::numeric_limits<int>::min(), std::numeric_limits<int>::max(), [&options](double most) {
        options.orb.max_features = options.surf.max_features = options.sift.max_features =
            static_cast<int>(most);
      });

  const Flags surf = flags.group("SURF").only_with(
      "--features surf", [&options] { return options.kind == FeatureKind::surf; });
  surf.number("--hessian-threshold", "X", "What a blob's response must exceed",
              options.surf.hessian_threshold);
  surf.integer("--octaves", "Each finds blobs twice as large", options.surf.octaves);
  surf.toggle("--extended", "Descriptors of 128 values instead of 64", options.surf.extended);
  surf.toggle("--upright", "Skip the orientation", options.surf.upright);

  flags.group("SURF and SIFT")
      .only_with("--features surf or sift", [&options] { return options.kind != FeatureKind::orb; })
      .add_integer("--layers",
                   fmt::format("The sizes searched in each octave ({})", options.surf.layers),
                   std::numeric_limits<int>::min(), std::numeric_limits<int>::max(),
                   [&options](double layers) {
                     options.surf.layers = options.sift.layers = static_cast<int>(layers);
                   });

  const Flags sift = flags.group("SIFT").only_with(
      "--features sift", [&options] { return options.kind == FeatureKind::sift; });
  sift.number("--contrast-threshold", "X", "What a response times the layers must reach",
              options.sift.contrast_threshold);
  sift.number("--edge-threshold", "X", "A higher one keeps more keypoints along edges",
              options.sift.edge_threshold);
  sift.number("--sigma", "X", "The blur that each octave starts with, in pixels",
              options.sift.sigma);
  sift.toggle("--precise-upscale", "Remove the quarter pixel by which OpenCV's positions are off",
              options.sift.precise_upscale);
  sift.turn_off("--no-upscale", "Skip the doubled image, and with it the finest keypoints",
                options.sift.upscale);
  sift.toggle("--root", "RootSIFT descriptors", options.sift.root);
}

void add_orb_flags(const Flags& flags, DetectorOptions& options) {
  const Flags orb = flags.group("ORB").only_with(
      "--features orb", [&options] { return options.kind == FeatureKind::orb; });
  orb.number("--scale-factor", "X", "How much smaller each level is", options.orb.scale_factor);
  orb.integer("--levels", "More match across a larger change of scale", options.orb.levels);
  orb.integer("--first-level", "The image's own; earlier ones are enlarged",
              options.orb.first_level);
  orb.integer("--edge", "The border with no keypoints, in pixels", options.orb.edge);
  orb.integer("--patch-size", "The described patch's side, in pixels", options.orb.patch_size);
  orb.integer("--wta-k", "Points in each comparison: 2, 3 or 4", options.orb.wta_k);
  orb.integer("--fast-threshold", "A corner's contrast, in grey levels",
              options.orb.fast_threshold);
  orb.choice("--score", "What ranks corners", options.orb.score,
             {{"harris", OrbScore::harris}, {"fast", OrbScore::fast}});
  orb.toggle("--spread", "Spread keypoints evenly over the image", options.orb.spread);
  orb.toggle("--subpixel", "Refine positions, which then differ from OpenCV's",
             options.orb.subpixel);
}

Detector::Either Detector::make(const Device& device, const DetectorOptions& options) {
  if (options.kind == FeatureKind::surf) return Surf(device, options.surf);
  if (options.kind == FeatureKind::sift) return Sift(device, options.sift);
  return Orb(device, options.orb);
}

Detector::Detector(const Device& device, const DetectorOptions& options)
    : detector_(make(device, options)) {}

Features Detector::detect(const View& image, const View& mask) {
  return std::visit([&](auto& detector) { return detector.detect(image, mask); }, detector_);
}

std::vector<Features> Detector::detect_batch(std::span<const View> images) {
  return std::visit([&](auto& detector) { return detector.detect_batch(images); }, detector_);
}

}  // namespace saccade::cli
