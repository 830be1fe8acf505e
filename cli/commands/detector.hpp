// The detector that --features chooses, and its flags.
#pragma once

#include <variant>

#include "common/flags.hpp"
#include "saccade/features.hpp"

namespace saccade::cli {

enum class FeatureKind { orb, surf, sift };

struct DetectorOptions {
  FeatureKind kind = FeatureKind::orb;
  OrbOptions orb;
  SurfOptions surf;
  SiftOptions sift;

  /// Roughly, for a pixel on one core.
  [[nodiscard]] double nanoseconds() const { return kind == FeatureKind::orb ? 5 : 100; }
};

/// --features, SURF's and SIFT's flags, and --max-features, which sets every cap.
void add_feature_flags(const Flags& flags, DetectorOptions& options);
/// ORB's flags, after add_feature_flags.
void add_orb_flags(const Flags& flags, DetectorOptions& options);

class Detector {
 public:
  using View = ImageView<std::uint8_t>;

  Detector(const Device& device, const DetectorOptions& options);

  Features detect(const View& image, const View& mask = {});
  std::vector<Features> detect_batch(std::span<const View> images);

 private:
  using Either = std::variant<Orb, Surf, Sift>;
  static Either make(const Device& device, const DetectorOptions& options);

  Either detector_;
};

}  // namespace saccade::cli
