// Tests a model on the whole overlap that it implies, and refines it. The overlap is cut into about
// a hundred cells, whatever its size, and each is searched for near where the model puts it. A
// model from a caption or a scale bar has few cells that agree, however many keypoints it has.
#pragma once

#include <cmath>
#include <optional>

#include "registration/image_pyramid.hpp"
#include "robust/cpu_homography.hpp"

namespace saccade::detail {

/// In samples. A cell confirms a model that puts it this near to its best match.
inline constexpr double kCellTolerance = 1.5;

/// What the cells say of a model. Only those with texture in either image count.
struct CellEvidence {
  int confirming = 0;     ///< These match best where the model puts them, and clearly so.
  int contradicting = 0;  ///< These match better elsewhere, or nowhere.
  int undecided = 0;      ///< These match there, but as well nearby: an edge, or a fine pattern.
  int displaced = 0;      ///< These contradict, but match well close by, as with parallax or blur.
  int one_sided = 0;      ///< These have one value throughout in the other image.
  float correlation = 0;  ///< The mean over all but those, where the model puts them.
  float strong_correlation = 0;  ///< What a fifth of the confirming cells exceed.
  /// The area that the confirming and displaced cells span, over that which all of them do.
  float spread = 0;
  /// The area that all of them span, over that of the overlap.
  float texture_spread = 0;

  [[nodiscard]] double coverage() const;
  /// Minus the logarithm of the chance that unrelated images give as many confirming cells.
  [[nodiscard]] double significance() const;
};

/// A model and the correspondences that it was fitted to.
struct FittedModel {
  Matrix3 map{};
  std::vector<Correspondence<float>> matches;
  int inliers = 0;
};

enum class GuessSource { keypoints, tilted_views, correlation };

struct Candidate {
  FittedModel model;
  CellEvidence evidence;
  GuessSource source = GuessSource::correlation;
  double step = 0;  ///< The second image's pixels between the samples of the cells.
};

/// Any number of threads may use it at once.
class OverlapCheck {
 public:
  /// `options` has the richest model that may be fitted, and the least threshold.
  OverlapCheck(ThreadPool& pool, const HomographyOptions& options)
      : pool_(pool), options_(options) {}

  /// Refines a guess for as long as more cells agree.
  Candidate check(const PyramidPair& images, const Matrix3& guess) const;
  /// Refines it on the cells that suit the detail which the images have in common: ever smaller
  /// ones, or larger ones where there is blur or parallax.
  void refine(const PyramidPair& images, Candidate& candidate) const;

  /// Fits the simplest model that explains the matches as well as any. A richer one would fit their
  /// noise, and stray beyond a narrow overlap.
  std::optional<FittedModel> fit_simplest(const PyramidPair& images,
                                          std::span<const PointPair> pairs, double threshold) const;

 private:
  struct Cells {
    CellEvidence evidence;
    std::vector<PointPair> pairs;
    double step = 0;
  };

  /// `fineness` shrinks the cells, which stay where they are. There are none if their samples would
  /// still be over `max_step` pixels apart.
  Cells match_cells(const PyramidPair& images, const Matrix3& map, double fineness,
                    double max_step = INFINITY) const;
  bool soften(const PyramidPair& images, Candidate& candidate) const;

  ThreadPool& pool_;
  HomographyOptions options_;
};

/// The median distance, in the second image, between where two maps take the matches' first points.
double disagreement(const Matrix3& one, const Matrix3& other,
                    std::span<const Correspondence<float>> matches);

}  // namespace saccade::detail
