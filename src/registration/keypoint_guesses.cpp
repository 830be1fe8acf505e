#include "registration/keypoint_guesses.hpp"

#include <algorithm>

#include "runtime/device_context.hpp"

namespace saccade::detail {
namespace {

// The copies' longest sides, in pixels. SIFT's may be enlarged, by up to 2.
constexpr double kOrbSide = 800;
constexpr double kSiftSide = 1200;

constexpr int kIterations = 16'384;
constexpr int kMaxModels = 2;

}  // namespace

CopyMatches match_copies(Matcher& matcher, const Features& first, double first_step,
                         const Features& second, double second_step) {
  CopyMatches matches{.first_step = first_step, .second_step = second_step};
  for (const Match& match :
       matcher.match(first.device_descriptors(), second.device_descriptors())) {
    const Keypoint& from = first.keypoints()[match.query];
    const Keypoint& to = second.keypoints()[match.train];
    matches.points.push_back({from.x, from.y, to.x, to.y});
    matches.distances.push_back(match.distance);
  }
  return matches;
}

std::vector<std::vector<Matrix3>> fit_guesses(HomographyEstimator& estimator,
                                              std::span<CopyMatches> pairs) {
  std::vector<std::vector<Matrix3>> guesses(pairs.size());
  for (int model = 0; model < kMaxModels; ++model) {
    std::vector<FitProblem<float>> problems;
    for (const CopyMatches& pair : pairs) problems.push_back({pair.points, pair.distances});
    const std::vector<HomographyFit> fits =
        estimator.estimate_batch(std::span<const FitProblem<float>>(problems));
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      const HomographyFit& fit = fits[index];
      CopyMatches& pair = pairs[index];
      std::size_t kept = 0;
      for (std::size_t match = 0; fit && match < pair.points.size(); ++match) {
        if (fit.mask()[match] != 0) continue;
        pair.points[kept] = pair.points[match];
        pair.distances[kept++] = pair.distances[match];
      }
      pair.points.resize(kept);
      pair.distances.resize(kept);
      if (fit) {
        guesses[index].push_back(
            compose(image_from_copy(pair.second_step),
                    compose(fit.homography(), image_from_copy(1 / pair.first_step))));
      }
    }
  }
  return guesses;
}

KeypointGuesses::KeypointGuesses(const Device& device, const RegistrationOptions& options)
    : device_(device),
      options_(options),
      matcher_(device, kRegistrationMatching),
      estimator_(device,
                 {.model = options.model, .max_iterations = kIterations, .seed = options.seed}) {}

bool KeypointGuesses::are_large(const PyramidPair& images) {
  return std::max(images.first.size().longest(), images.second.size().longest()) > 1.5 * kOrbSide;
}

std::vector<Matrix3> KeypointGuesses::from_orb(const PyramidPair& images) {
  if (!orb_) orb_.emplace(device_, registration_orb_options(options_));
  return guess(*orb_, images, kOrbSide);
}

std::vector<Matrix3> KeypointGuesses::from_sift(const PyramidPair& images) {
  if (!sift_) sift_.emplace(device_, guessing_sift_options(options_.max_features));
  return guess(*sift_, images, kSiftSide);
}

template <class Detector>
std::vector<Matrix3> KeypointGuesses::guess(Detector& detector, const PyramidPair& images,
                                            double longest_side) {
  const auto copy_of = [&](const ImagePyramid& image) {
    const double least =
        std::is_same_v<Detector, Sift> && image.size().longest() <= longest_side / 2 ? 0.5 : 1;
    return image.copy_at(DeviceContext::of(device_)->pool(),
                         std::max(image.size().longest() / longest_side, least));
  };
  const SmallCopy first = copy_of(images.first);
  const SmallCopy second = copy_of(images.second);
  const std::vector<Features> features =
      detector.detect_batch(std::array{first.grey.view(), second.grey.view()},
                            std::array{first.mask.view(), second.mask.view()});

  CopyMatches matches = match_copies(matcher_, features[0], first.step, features[1], second.step);
  return fit_guesses(estimator_, {&matches, 1})[0];
}

}  // namespace saccade::detail
