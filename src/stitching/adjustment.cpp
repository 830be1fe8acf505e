#include "stitching/adjustment.hpp"

#include <Eigen/Dense>
#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>
#include <complex>

namespace saccade::detail {
namespace {

using RowMatrix3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

enum class Model { translation, similarity, rotation, affine, homography };

constexpr int kMaxParameters = 8;
constexpr int kMaxIterations = 40;
// The adjustment ends at a step that lowers the cost by less than this share.
constexpr double kMinGain = 1e-3;
// The step of the numerical derivatives. Parameters are in radians, or shares of an image's side.
constexpr double kNudge = 1e-7;
// The residual, in steps, of linked images whose fields of view differ by a factor of e. It settles
// the focal lengths where narrow overlaps do not.
constexpr double kFocalPrior = 30;
// A richer model must lower the error by this factor, and by this many steps.
constexpr double kRicherGain = 1.4;
constexpr double kNegligibleError = 0.05;
// The fields of view that are tried run from about 125 degrees to 3.
constexpr double kMinFocalInSides = 0.25;
constexpr double kFocalStep = 1.15;
constexpr int kFocalSteps = 32;

int parameter_count(Model model) {
  constexpr std::array kCounts{2, 4, 4, 6, 8};
  return kCounts[static_cast<int>(model)];
}

Matrix3 to_array(const RowMatrix3& matrix) {
  Matrix3 entries{};
  RowMatrix3::Map(entries.data()) = matrix;
  return entries;
}

/// From coordinates about the image's centre, in units of `scale` pixels.
Matrix3 image_from_centred(Size size, double scale) {
  return {scale, 0, (size.width - 1) / 2.0, 0, scale, (size.height - 1) / 2.0, 0, 0, 1};
}

ImagePlacement moved(ImagePlacement placement, Model model, const double* step) {
  std::array<double, kMaxParameters> p{};
  std::copy_n(step, parameter_count(model), p.begin());
  const bool turns = model == Model::rotation;
  const Matrix3 before =
      image_from_centred(placement.size, turns ? placement.focal : placement.size.longest());
  Matrix3 change{
      1 + p[2] + p[4], p[5] - p[3], p[0], p[5] + p[3], 1 + p[2] - p[4], p[1], p[6], p[7], 1};
  Matrix3 after = before;
  if (turns) {
    change = to_array(Eigen::Quaterniond(2, p[0], p[1], p[2]).normalized().toRotationMatrix());
    placement.focal *= std::exp(p[3]);
    after = image_from_centred(placement.size, placement.focal);
  }
  placement.image_from_world =
      compose(compose(after, change), compose(invert(before), placement.image_from_world));
  return placement;
}

/// Each match's miss in x and y, in steps, and last the prior on the focal lengths.
Eigen::VectorXd residuals_of(const Link& link, const ImagePlacement& first,
                             const ImagePlacement& second) {
  const Matrix3 map = compose(second.image_from_world, invert(first.image_from_world));
  Eigen::VectorXd residuals(2 * link.matches.size() + 1);
  Eigen::Index row = 0;
  for (const Correspondence<float>& match : link.matches) {
    const Vec2 to = map_point(map, {match.x1, match.y1});
    residuals[row++] = (to.x - match.x2) / link.step;
    residuals[row++] = (to.y - match.y2) / link.step;
  }
  residuals[row] = first.focal > 0 ? kFocalPrior * std::log(first.focal * second.size.longest() /
                                                            (second.focal * first.size.longest()))
                                   : 0;
  return residuals;
}

/// The misses of all matches, in steps or in pixels.
std::vector<double> misses_of(std::span<const Link> links,
                              std::span<const ImagePlacement> placements, bool in_pixels) {
  std::vector<double> misses;
  for (const Link& link : links) {
    const Eigen::VectorXd residuals =
        residuals_of(link, placements[link.first], placements[link.second]);
    for (Eigen::Index row = 0; row + 1 < residuals.size(); row += 2) {
      misses.push_back(std::fmin(std::hypot(residuals[row], residuals[row + 1]), 1e9) *
                       (in_pixels ? link.step : 1));
    }
  }
  return misses;
}

/// Levenberg-Marquardt with a Cauchy loss, so that a false link bends little. The damping also
/// fixes the world's frame, which no residual depends on.
class Adjustment {
 public:
  Adjustment(std::span<const Link> links, Model model) : links_(links), model_(model) {}

  void run(std::vector<ImagePlacement>& placements) {
    double damping = 1e-6;
    for (int iteration = 0; iteration < kMaxIterations && damping < 1e4; ++iteration) {
      // The loss is as wide as the errors are, since the start may be far off.
      loss_scale_ = std::max(3 * median_of(misses_of(links_, placements, false)), 0.5);
      const double before = cost(placements);
      const Eigen::VectorXd step = solve(placements, damping);
      std::vector<ImagePlacement> next = placements;
      for (std::size_t image = 0; image < next.size(); ++image) {
        next[image] = moved(next[image], model_, step.data() + image * count_);
      }
      const double after = cost(next);
      if (after < before) {
        placements = std::move(next);
        damping = std::max(damping / 30, 1e-10);
      } else {
        damping *= 30;
      }
      if (std::abs(before - after) <= kMinGain * before) return;
    }
  }

 private:
  [[nodiscard]] double cost(std::span<const ImagePlacement> placements) const {
    double sum = 0;
    for (const double miss : misses_of(links_, placements, false))
      sum += std::log1p(std::pow(miss / loss_scale_, 2));
    return sum;
  }

  [[nodiscard]] Eigen::VectorXd solve(std::span<const ImagePlacement> placements,
                                      double damping) const {
    const auto size = static_cast<Eigen::Index>(placements.size()) * count_;
    std::vector<Eigen::Triplet<double>> entries;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(size);
    for (const Link& link : links_) {
      const ImagePlacement& first = placements[link.first];
      const ImagePlacement& second = placements[link.second];
      const Eigen::VectorXd residuals = residuals_of(link, first, second);
      Eigen::VectorXd weights = Eigen::VectorXd::Ones(residuals.size());
      for (Eigen::Index row = 0; row + 1 < residuals.size(); row += 2) {
        weights[row] = weights[row + 1] =
            1 / (1 + std::pow(std::hypot(residuals[row], residuals[row + 1]) / loss_scale_, 2));
      }
      std::vector<Eigen::VectorXd> columns;
      std::vector<int> places;
      for (int parameter = 0; parameter < count_; ++parameter) {
        std::array<double, kMaxParameters> nudge{};
        nudge[parameter] = kNudge;
        columns.emplace_back(
            (residuals_of(link, moved(first, model_, nudge.data()), second) - residuals) / kNudge);
        columns.emplace_back(
            (residuals_of(link, first, moved(second, model_, nudge.data())) - residuals) / kNudge);
        places.insert(places.end(),
                      {link.first * count_ + parameter, link.second * count_ + parameter});
      }
      for (std::size_t one = 0; one < columns.size(); ++one) {
        const Eigen::VectorXd weighted = columns[one].cwiseProduct(weights);
        gradient[places[one]] -= weighted.dot(residuals);
        for (std::size_t other = 0; other < columns.size(); ++other) {
          if (places[other] > places[one]) continue;
          entries.emplace_back(places[one], places[other],
                               weighted.dot(columns[other]) * (one == other ? 1 + damping : 1));
        }
      }
    }
    Eigen::SparseMatrix<double> normal(size, size);
    normal.setFromTriplets(entries.begin(), entries.end());
    return Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(normal).solve(gradient);
  }

  std::span<const Link> links_;
  Model model_;
  int count_ = parameter_count(model_);
  double loss_scale_ = 1;
};

/// The least-squares shift or similarity from a link's first image to its second.
Matrix3 planar_start(const Link& link, bool only_shifts) {
  using Complex = std::complex<double>;
  Complex from_mean;
  Complex to_mean;
  for (const Correspondence<float>& match : link.matches) {
    from_mean += Complex(match.x1, match.y1) / static_cast<double>(link.matches.size());
    to_mean += Complex(match.x2, match.y2) / static_cast<double>(link.matches.size());
  }
  // The first term keeps it finite for a single match.
  Complex product = 1;
  double spread = 1;
  for (const Correspondence<float>& match : link.matches) {
    product += (Complex(match.x2, match.y2) - to_mean) *
               std::conj(Complex(match.x1, match.y1) - from_mean);
    spread += std::norm(Complex(match.x1, match.y1) - from_mean);
  }
  const Complex factor = only_shifts ? 1 : product / spread;
  const Complex shift = to_mean - factor * from_mean;
  return {factor.real(),
          -factor.imag(),
          shift.real(),
          factor.imag(),
          factor.real(),
          shift.imag(),
          0,
          0,
          1};
}

/// The homography of the turn that best aligns a link's rays (Kabsch).
Matrix3 turning_start(const Link& link, const ImagePlacement& first, const ImagePlacement& second) {
  const auto ray = [](const ImagePlacement& placement, double x, double y) {
    return Eigen::Vector3d(x - (placement.size.width - 1) / 2.0,
                           y - (placement.size.height - 1) / 2.0, placement.focal)
        .normalized();
  };
  Eigen::Matrix3d sum = Eigen::Matrix3d::Zero();
  for (const Correspondence<float>& match : link.matches) {
    sum += ray(second, match.x2, match.y2) * ray(first, match.x1, match.y1).transpose();
  }
  const Eigen::JacobiSVD<Eigen::Matrix3d> svd(sum, Eigen::ComputeFullU | Eigen::ComputeFullV);
  Eigen::Matrix3d left = svd.matrixU();
  left.col(2) *= (left * svd.matrixV().transpose()).determinant();
  return compose(compose(image_from_centred(second.size, second.focal),
                         to_array(left * svd.matrixV().transpose())),
                 invert(image_from_centred(first.size, first.focal)));
}

/// Gives all images the field of view at which each link's own turn fits it best.
void choose_focal_lengths(std::span<const Link> links, std::vector<ImagePlacement>& placements) {
  const auto set = [&](int step) {
    for (ImagePlacement& placement : placements) {
      placement.focal = kMinFocalInSides * std::pow(kFocalStep, step) * placement.size.longest();
    }
  };
  std::array<double, kFocalSteps> costs{};
  for (int step = 0; step < kFocalSteps; ++step) {
    set(step);
    for (const Link& link : links) {
      const Matrix3 map = turning_start(link, placements[link.first], placements[link.second]);
      for (const Correspondence<float>& match : link.matches) {
        costs[step] +=
            std::log1p(std::fmin(squared_miss(map, match) / (link.step * link.step), 1e9));
      }
    }
  }
  set(static_cast<int>(std::ranges::min_element(costs) - costs.begin()));
}

/// Chains the links' own maps along the spanning tree that has the most matches.
std::vector<ImagePlacement> chained(std::span<const Size> sizes, std::span<const Link> links,
                                    Model model) {
  std::vector<ImagePlacement> placements;
  for (const Size size : sizes) placements.push_back({size});
  if (model == Model::rotation) {
    choose_focal_lengths(links, placements);
    placements[0].image_from_world = image_from_centred(sizes[0], placements[0].focal);
  }
  std::vector<bool> is_placed(sizes.size());
  is_placed[0] = true;
  for (std::size_t count = 1; count < sizes.size(); ++count) {
    const Link& link = *std::ranges::max_element(links, {}, [&](const Link& one) {
      return is_placed[one.first] != is_placed[one.second] ? one.matches.size() : 0;
    });
    ImagePlacement& first = placements[link.first];
    ImagePlacement& second = placements[link.second];
    const Matrix3 map = model == Model::rotation ? turning_start(link, first, second)
                                                 : planar_start(link, model == Model::translation);
    if (is_placed[link.first]) {
      second.image_from_world = compose(map, first.image_from_world);
    } else {
      first.image_from_world = compose(invert(map), second.image_from_world);
    }
    is_placed[link.first] = is_placed[link.second] = true;
  }
  return placements;
}

}  // namespace

Arrangement arrange(std::span<const Size> sizes, std::span<const Link> links,
                    Projection projection) {
  std::vector<double> own_errors(links.size());
  std::ranges::transform(links, own_errors.begin(), &Link::residual);
  const double attainable = median_of(std::move(own_errors));
  Arrangement best;
  double least = INFINITY;
  std::vector<ImagePlacement> planar;
  for (const Model model :
       {Model::translation, Model::similarity, Model::rotation, Model::affine, Model::homography}) {
    const bool turns = model == Model::rotation;
    if (projection == (turns ? Projection::flat : Projection::spherical)) continue;
    std::vector<ImagePlacement> placements =
        model > Model::rotation ? planar : chained(sizes, links, model);
    Adjustment(links, model).run(placements);
    if (!turns) planar = placements;
    const double error = median_of(misses_of(links, placements, false));
    // A plane cannot show a wide view, so it must beat a turning camera by more.
    const double gain = best.is_spherical ? kRicherGain * kRicherGain : kRicherGain;
    if (best.placements.empty() || gain * error + kNegligibleError < least) {
      least = error;
      best = {turns, placements, median_of(misses_of(links, placements, true))};
    }
    if (least <= kRicherGain * attainable + kNegligibleError) break;
  }
  return best;
}

}  // namespace saccade::detail
