#include "commands/detector.hpp"

#include <fmt/core.h>

namespace saccade::cli {

void add_feature_flags(const Flags& flags, DetectorOptions& options) {
  const Flags features = flags.group("Features");
  features.choice("--features", "The kind", options.uses_surf, {{"orb", false}, {"surf", true}});
  const int orb_most = options.orb.max_features;
  const int surf_most = options.surf.max_features;
  features.add_integer(
      "--max-features",
      fmt::format("The most to keep in an image ({}{})", orb_most,
                  surf_most == 0          ? "; SURF keeps all"
                  : surf_most == orb_most ? ""
                                          : fmt::format("; SURF {}", surf_most)),
      std::numeric_limits<int>::min(), std::numeric_limits<int>::max(), [&options](double most) {
        options.orb.max_features = options.surf.max_features = static_cast<int>(most);
      });

  const Flags surf =
      flags.group("SURF").only_with("--features surf", [&options] { return options.uses_surf; });
  surf.number("--hessian-threshold", "X", "What a blob's response must exceed",
              options.surf.hessian_threshold);
  surf.integer("--octaves", "Each finds blobs twice as large", options.surf.octaves);
  surf.integer("--layers", "The sizes searched in each octave", options.surf.layers);
  surf.toggle("--extended", "Descriptors of 128 values instead of 64", options.surf.extended);
  surf.toggle("--upright", "Skip the orientation", options.surf.upright);
}

void add_orb_flags(const Flags& flags, DetectorOptions& options) {
  const Flags orb =
      flags.group("ORB").only_with("--features orb", [&options] { return !options.uses_surf; });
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

Detector::Detector(const Device& device, const DetectorOptions& options)
    : detector_(options.uses_surf ? Either(Surf(device, options.surf))
                                  : Either(Orb(device, options.orb))) {}

Features Detector::detect(const View& image, const View& mask) {
  return std::visit([&](auto& detector) { return detector.detect(image, mask); }, detector_);
}

std::vector<Features> Detector::detect_batch(std::span<const View> images) {
  return std::visit([&](auto& detector) { return detector.detect_batch(images); }, detector_);
}

}  // namespace saccade::cli
