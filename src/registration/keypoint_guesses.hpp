// Guesses at a model from the keypoints of smaller copies of the images.
#pragma once

#include <optional>

#include "registration/image_pyramid.hpp"
#include "saccade/matching.hpp"
#include "saccade/registration.hpp"

namespace saccade::detail {

inline constexpr MatcherOptions kRegistrationMatching{.ratio = 0.85F, .mutual = true};

inline OrbOptions registration_orb_options(const RegistrationOptions& options) {
  return {.max_features = options.max_features, .fast_threshold = 10, .subpixel = true};
}

/// For copies that the caller has sized. The cap chooses the keypoints, so that a faint image has
/// as many as any.
inline SiftOptions guessing_sift_options(int max_features) {
  return {
      .max_features = max_features, .contrast_threshold = 0.012F, .root = true, .upscale = false};
}

/// The matches between two copies, whose pixels are so many of their images' wide.
struct CopyMatches {
  std::vector<Correspondence<float>> points;
  std::vector<float> distances;
  double first_step = 1;
  double second_step = 1;
};

CopyMatches match_copies(Matcher& matcher, const Features& first, double first_step,
                         const Features& second, double second_step);

/// For each pair, the model between its images that most matches support, and then that which most
/// of the rest do: the first may be a caption's. It uses the matches up.
std::vector<std::vector<Matrix3>> fit_guesses(HomographyEstimator& estimator,
                                              std::span<CopyMatches> pairs);

class KeypointGuesses {
 public:
  KeypointGuesses(const Device& device, const RegistrationOptions& options);

  /// Whether the copies are enough smaller than the images for ORB to find something new.
  [[nodiscard]] static bool are_large(const PyramidPair& images);
  std::vector<Matrix3> from_orb(const PyramidPair& images);
  std::vector<Matrix3> from_sift(const PyramidPair& images);

 private:
  template <class Detector>
  std::vector<Matrix3> guess(Detector& detector, const PyramidPair& images, double longest_side);

  Device device_;
  RegistrationOptions options_;
  std::optional<Orb> orb_;
  std::optional<Sift> sift_;
  Matcher matcher_;
  HomographyEstimator estimator_;
};

}  // namespace saccade::detail
