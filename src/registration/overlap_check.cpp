#include "registration/overlap_check.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "registration/gradient_field.hpp"
#include "registration/kernels/patches.h"
#include "robust/kernels/validation.h"

namespace saccade::detail {
namespace {

constexpr double kWantedCells = 128;
// The least distance between samples, in pixels of the image that has less detail.
constexpr double kMinStep = 0.75;
constexpr int kCellsPerTask = 4;

// A best match is clear if those at least kClearGap samples from it reach under this share of it.
constexpr int kClearGap = 3;
constexpr float kClearRatio = 0.9F;
constexpr float kMinCellCorrelation = 0.1F;
// A cell is merely displaced if it matches this well, and this share as well as the confirming
// ones.
constexpr float kMinDisplacedCorrelation = 0.3F;
constexpr float kMinDisplacedShare = 0.45F;
// A cell counts only if this share of it lies in both images and their masks.
constexpr float kMinValidShare = 0.7F;
// A cell has texture if its mean gradient reaches this share of what an eighth of the cells exceed,
// and this many grey levels per sample.
constexpr float kTextureShare = 0.2F;
constexpr float kMinTexture = 0.1F;
// How often a cell of unrelated images confirms a model that was fitted to such cells.
constexpr double kChance = 0.05;

constexpr int kMaxPasses = 5;
// A guess that gives fewer inliers is not refined.
constexpr int kMinInliers = 6;
// For a translation, a similarity, an affine map and a homography.
constexpr std::array kFitIterations{128, 320, 1024, 1024};
// Each round of sharpening shrinks the cells by this much, which keeps the tolerance in reach.
constexpr double kSharpening = 3;
// Cells that are twice as large are used instead if they raise the coverage by this factor.
constexpr double kSofteningGain = 1.4;
// A parameter must gain this much of the squared error in variances, which is capped at 9 a match.
constexpr double kCostPerParameter = 8;
constexpr double kMaxCostPerMatch = 9;

struct CellMatch {
  PointPair pair{};
  bool is_valid = false;
  bool is_clear = false;
  float distance = 0;  ///< From the model's place to the best match, in samples.
  float best = 0;
  float at_model = 0;
  std::array<float, 2> texture{};
};

struct CellScratch {
  Plane cell_grey, window_grey;
  GradientField cell, window;
};

/// Grids for both images about a point, whose samples are `step` pixels apart in the image that has
/// less detail along each direction.
PatchPair grids_at(const Matrix3& map, Vec2 centre, double step) {
  PatchPair grids{};
  shape_patches(to_transform(linearised(map, centre)),
                image_point(static_cast<float>(centre.x), static_cast<float>(centre.y)),
                static_cast<float>(step), &grids);
  return grids;
}

double area_of(const SampleGrid& grid) {
  return std::abs(grid.across.x * grid.down.y - grid.across.y * grid.down.x);
}

void sample_field(const ImagePyramid& image, const SampleGrid& grid, int side, Plane& grey,
                  GradientField& field) {
  const float middle = static_cast<float>(side + 1) / 2;
  const ImagePoint corner = grid_point(grid, -middle, -middle);
  grey.resize(side + 2, side + 2);
  image.sample(
      {grid.across.x, grid.down.x, corner.x, grid.across.y, grid.down.y, corner.y, 0, 0, 1}, grey);
  make_gradient_field(grey, Angles::doubled, field);
}

/// The offset of a parabola's peak from its middle value.
float peak_offset(float before, float peak, float after) {
  return 0.5F * (after - before) / std::max(2 * peak - before - after, 1e-6F);
}

CellMatch match_cell(const PyramidPair& images, const PatchPair& grids, CellScratch& scratch) {
  constexpr int kWindowSide = kCellSide + 2 * kCellReach;
  sample_field(images.first, grids.first, kCellSide, scratch.cell_grey, scratch.cell);
  if (scratch.cell.valid_share < kMinValidShare) return {};
  sample_field(images.second, grids.second, kWindowSide, scratch.window_grey, scratch.window);
  // The window's margin may lie outside the image, on two of its sides.
  if (scratch.window.valid_share < square(kMinValidShare) * 1.1F) return {};
  float correlations[kCellShifts][kCellShifts];
  correlate_cell(scratch.cell, scratch.window, correlations);

  int best_x = 0;
  int best_y = 0;
  CellMatch match{.is_valid = true,
                  .best = -1,
                  .at_model = -1,
                  .texture = {scratch.cell.mean_gradient, scratch.window.mean_gradient}};
  const auto gap = [](int x, int y, int from_x, int from_y) {
    return std::max(std::abs(x - from_x), std::abs(y - from_y));
  };
  for (int y = 0; y < kCellShifts; ++y) {
    for (int x = 0; x < kCellShifts; ++x) {
      const float value = correlations[y][x];
      if (gap(x, y, kCellReach, kCellReach) <= 1) match.at_model = std::max(match.at_model, value);
      if (value <= match.best) continue;
      match.best = value;
      best_x = x;
      best_y = y;
    }
  }
  float rival = -1;
  for (int y = 0; y < kCellShifts; ++y) {
    for (int x = 0; x < kCellShifts; ++x) {
      if (gap(x, y, best_x, best_y) >= kClearGap) rival = std::max(rival, correlations[y][x]);
    }
  }
  match.is_clear = gap(best_x, best_y, kCellReach, kCellReach) < kCellReach &&
                   match.best > kMinCellCorrelation && rival < kClearRatio * match.best;
  if (!match.is_clear) return match;
  const float u =
      static_cast<float>(best_x - kCellReach) +
      peak_offset(correlations[best_y][best_x - 1], match.best, correlations[best_y][best_x + 1]);
  const float v =
      static_cast<float>(best_y - kCellReach) +
      peak_offset(correlations[best_y - 1][best_x], match.best, correlations[best_y + 1][best_x]);
  const ImagePoint found = grid_point(grids.second, u, v);
  match.pair = {grids.first.origin.x, grids.first.origin.y, found.x, found.y};
  match.distance = std::hypot(u, v);
  return match;
}

/// The centres of the cells that tile the overlap, on whichever of four lattices holds the most.
std::vector<Vec2> lay_cells(const Overlap& overlap, const SampleGrid& grid) {
  const Matrix3 first_from_lattice{grid.across.x * kCellSide,
                                   grid.down.x * kCellSide,
                                   overlap.centroid.x,
                                   grid.across.y * kCellSide,
                                   grid.down.y * kCellSide,
                                   overlap.centroid.y,
                                   0,
                                   0,
                                   1};
  const Matrix3 lattice_from_first = invert(first_from_lattice);
  std::vector<Vec2> corners;
  Vec2 reach;
  for (const Vec2 corner : overlap.corners) {
    const Vec2 at = corners.emplace_back(map_point(lattice_from_first, corner));
    reach = {std::max(reach.x, std::abs(at.x)), std::max(reach.y, std::abs(at.y))};
  }
  // A cell may reach a little past the edge, which lets a narrow overlap hold another row.
  constexpr double kHalfSide = 0.42;
  const auto holds = [&](Vec2 centre) {
    for (std::size_t index = 0; index < corners.size(); ++index) {
      const Vec2 from = corners[index];
      const Vec2 to = corners[(index + 1) % corners.size()];
      const Vec2 inwards{from.y - to.y, to.x - from.x};
      if (inwards.x * (centre.x - from.x) + inwards.y * (centre.y - from.y) <
          kHalfSide * (std::abs(inwards.x) + std::abs(inwards.y)) - 1e-9) {
        return false;
      }
    }
    return true;
  };
  // No overlap that is at least a cell wide is longer than this many.
  const auto bounded = [](double cells) {
    return static_cast<int>(std::min(cells, kWantedCells)) + 1;
  };
  std::vector<Vec2> best;
  for (const Vec2 offset : {Vec2{0, 0}, Vec2{0.5, 0}, Vec2{0, 0.5}, Vec2{0.5, 0.5}}) {
    std::vector<Vec2> centres;
    for (int y = -bounded(reach.y); y <= bounded(reach.y); ++y) {
      for (int x = -bounded(reach.x); x <= bounded(reach.x); ++x) {
        const Vec2 centre{x + offset.x, y + offset.y};
        if (holds(centre)) centres.push_back(map_point(first_from_lattice, centre));
      }
    }
    if (centres.size() > best.size()) best = std::move(centres);
  }
  return best;
}

/// The area of the points' covariance ellipse, up to a factor. `cell` is one cell's own variance.
float span_of(PointMoments sums, float cell) {
  const PointMoments moments = central_moments(sums);
  return std::sqrt(std::max((moments.xx + cell) * (moments.yy + cell) - square(moments.xy), 0.0F));
}

/// The least mean gradient of a cell with texture, in each image.
std::array<float, 2> texture_limits(std::span<const CellMatch> matches) {
  std::array<float, 2> limits{};
  for (const int image : {0, 1}) {
    std::vector<float> textures{0};
    for (const CellMatch& match : matches) {
      if (match.is_valid) textures.push_back(match.texture[image]);
    }
    const auto strong = textures.begin() + std::ssize(textures) / 8;
    std::ranges::nth_element(textures, strong, std::greater{});
    limits[image] = std::max(kTextureShare * *strong, kMinTexture);
  }
  return limits;
}

/// The width of the even strip that is as narrow as the first points lie.
double narrowest_width(std::span<const PointPair> pairs) {
  PointMoments sums{};
  for (const PointPair& pair : pairs)
    sums = with_point(sums, point(pair.x1 - pairs[0].x1, pair.y1 - pairs[0].y1, 0), 1);
  const PointMoments moments = central_moments(sums);
  const double least =
      (moments.xx + moments.yy) / 2 - std::hypot((moments.xx - moments.yy) / 2, moments.xy);
  return std::sqrt(12 * std::max(least, 1.0));
}

}  // namespace

double CellEvidence::coverage() const {
  return confirming / std::max<double>(confirming + contradicting, 1);
}

double CellEvidence::significance() const {
  // Chernoff's bound on the binomial's tail.
  const double share = std::min(coverage(), 0.999);
  if (share <= kChance) return 0;
  return (confirming + contradicting) *
         (share * std::log(share / kChance) + (1 - share) * std::log((1 - share) / (1 - kChance)));
}

OverlapCheck::Cells OverlapCheck::match_cells(const PyramidPair& images, const Matrix3& map,
                                              double fineness, double max_step) const {
  const Overlap overlap(map, images.first.size(), images.second.size());
  if (overlap.area < 1) return {};
  const double samples = overlap.area / area_of(grids_at(map, overlap.centroid, 1).first);
  if (!(samples >= kCellSide * kCellSide)) return {};
  const double spacing = std::max(std::sqrt(samples / kWantedCells) / kCellSide, kMinStep);
  const double step = std::max(spacing / fineness, std::min(spacing, 1.0));
  Cells cells{.step = std::sqrt(area_of(grids_at(map, overlap.centroid, step).second))};
  if (cells.step > max_step) return {};
  const SampleGrid lattice = grids_at(map, overlap.centroid, spacing).first;
  const std::vector<Vec2> centres = lay_cells(overlap, lattice);
  std::vector<CellMatch> matches(centres.size());
  pool_.for_each_run(static_cast<int>(centres.size()), kCellsPerTask, [&](int first, int end) {
    CellScratch scratch;
    for (int index = first; index < end; ++index) {
      matches[index] = match_cell(images, grids_at(map, centres[index], step), scratch);
    }
  });

  const double tolerance =
      std::max(kCellTolerance, std::min(options_.threshold / cells.step, 2 * kCellTolerance));
  const std::array<float, 2> limits = texture_limits(matches);
  CellEvidence& evidence = cells.evidence;
  PointMoments valid{};
  PointMoments all{};
  // Their z is the correlation.
  std::vector<Point> confirming;
  std::vector<Point> elsewhere;
  for (std::size_t index = 0; index < matches.size(); ++index) {
    const CellMatch& match = matches[index];
    if (!match.is_valid) continue;
    const Point place = point(static_cast<float>(centres[index].x - overlap.centroid.x),
                              static_cast<float>(centres[index].y - overlap.centroid.y), 0);
    valid = with_point(valid, place, 1);
    if (match.texture[0] < limits[0] && match.texture[1] < limits[1]) continue;
    // A part of one value, such as the black outside a lens's circle, may be no picture at all.
    if (std::ranges::min(match.texture) == 0) {
      ++evidence.one_sided;
      continue;
    }
    if (match.is_clear) cells.pairs.push_back(match.pair);
    evidence.correlation += match.at_model;
    if (!match.is_clear &&
        match.at_model > std::max(kClearRatio * match.best, 3 * kMinCellCorrelation)) {
      ++evidence.undecided;
      continue;
    }
    all = with_point(all, place, 1);
    if (match.is_clear && match.distance <= tolerance) {
      ++evidence.confirming;
      confirming.push_back(point(place.x, place.y, match.best));
    } else {
      ++evidence.contradicting;
      if (match.is_clear) elsewhere.push_back(point(place.x, place.y, match.best));
    }
  }
  evidence.correlation /= std::max(all.count + static_cast<float>(evidence.undecided), 1.0F);
  if (confirming.empty()) return cells;
  const auto strong = confirming.begin() + std::ssize(confirming) / 5;
  std::ranges::nth_element(confirming, strong, std::greater{}, &Point::z);
  evidence.strong_correlation = strong->z;
  for (const Point& cell : elsewhere) {
    if (cell.z <
        std::max(kMinDisplacedShare * evidence.strong_correlation, kMinDisplacedCorrelation))
      continue;
    ++evidence.displaced;
    confirming.push_back(cell);
  }
  // Cells that confirm by chance lie anywhere, but match far worse than a caption's.
  PointMoments weighted{};
  for (const Point& cell : confirming) {
    weighted =
        with_point(weighted, cell,
                   square(square(std::min(cell.z / (0.6F * evidence.strong_correlation), 1.0F))));
  }
  const auto own_variance = static_cast<float>(area_of(lattice) * kCellSide * kCellSide / 12);
  evidence.spread = span_of(weighted, own_variance) / std::max(span_of(all, own_variance), 1.0F);
  evidence.texture_spread = span_of(all, own_variance) / span_of(valid, own_variance);
  return cells;
}

std::optional<FittedModel> OverlapCheck::fit_simplest(const PyramidPair& images,
                                                      std::span<const PointPair> pairs,
                                                      double threshold) const {
  constexpr std::array kModels{MotionModel::translation, MotionModel::similarity,
                               MotionModel::affine, MotionModel::homography};
  const int count =
      static_cast<int>(std::ranges::find(kModels, options_.model) - kModels.begin()) + 1;
  FittedModel fitted;
  for (const PointPair& pair : pairs)
    fitted.matches.push_back({pair.x1, pair.y1, pair.x2, pair.y2});
  const Size size = images.first.size();
  const Extents extents{static_cast<float>(std::min(size.width, size.height)),
                        static_cast<float>(size.longest())};
  std::array<FitReport, kModels.size()> reports{};
  std::array<Matrix3, kModels.size()> maps{};
  pool_.for_each(count, [&](int index) {
    const FitParams params = make_fit_params({.model = kModels[index],
                                              .threshold = static_cast<float>(threshold),
                                              .max_iterations = kFitIterations[index],
                                              .seed = options_.seed},
                                             extents, false);
    reports[index] = CpuHomography().fit(params, pairs, {});
    if (reports[index].status == kFitFound) {
      maps[index] = final_matrix<float>(params, reports[index], {}, fitted.matches);
    }
  });

  // This is a form of Torr's GRIC. The noise is that of the fit with the highest MSAC score.
  const auto score = [](const FitReport& report) {
    return report.status == kFitFound ? report.best.score : 0;
  };
  const FitReport& closest = *std::ranges::max_element(std::span(reports).first(count), {}, score);
  if (score(closest) <= 0) return std::nullopt;
  // Errors that a lens or a scanner shares out over a narrow strip grow across the image, so there
  // a parameter must gain more.
  const double magnified = std::max(1.0, size.longest() / (2 * narrowest_width(pairs)));
  const double variance =
      std::pow(magnified * std::max(closest.residual / std::numbers::sqrt2, threshold / 64), 2);
  double least = INFINITY;
  for (int index = 0; index < count; ++index) {
    if (reports[index].status != kFitFound) continue;
    double cost = kCostPerParameter * 2 * (index + 1);
    for (const Correspondence<float>& match : fitted.matches) {
      cost += std::fmin(squared_miss(maps[index], match) / variance, kMaxCostPerMatch);
    }
    if (cost >= least) continue;
    least = cost;
    fitted.map = maps[index];
    fitted.inliers = reports[index].inliers;
  }
  return fitted;
}

Candidate OverlapCheck::check(const PyramidPair& images, const Matrix3& guess) const {
  Candidate best{.model = {.map = guess}};
  Cells cells = match_cells(images, guess, 1);
  best.step = cells.step;
  // The guess itself is no candidate, as it may be richer than the model that is wanted.
  best.evidence.undecided = cells.evidence.undecided;
  best.evidence.contradicting = cells.evidence.contradicting;
  Matrix3 last = guess;
  for (int pass = 0; pass < kMaxPasses && std::ssize(cells.pairs) >= kMinInliers; ++pass) {
    std::optional<FittedModel> model =
        fit_simplest(images, cells.pairs, kCellTolerance * cells.step);
    if (!model || model->inliers < kMinInliers) break;
    // Cells that have hardly moved would say the same again, and most of them leave little to gain.
    const double moved = disagreement(last, model->map, model->matches) / cells.step;
    const bool has_settled = moved < (cells.evidence.coverage() > 0.75 ? 0.4 : 0.15);
    if (!has_settled) cells = match_cells(images, model->map, 1);
    if (pass > 0 && !has_settled && cells.evidence.significance() <= best.evidence.significance())
      break;
    last = model->map;
    best = {.model = std::move(*model), .evidence = cells.evidence, .step = cells.step};
    if (has_settled) break;
  }
  return best;
}

bool OverlapCheck::soften(const PyramidPair& images, Candidate& candidate) const {
  const Cells cells = match_cells(images, candidate.model.map, 0.5);
  if (cells.evidence.coverage() < kSofteningGain * candidate.evidence.coverage()) return false;
  std::optional<FittedModel> model = fit_simplest(images, cells.pairs, kCellTolerance * cells.step);
  if (!model || model->inliers < candidate.evidence.confirming) return false;
  candidate.model = std::move(*model);
  candidate.step = cells.step;
  return true;
}

void OverlapCheck::refine(const PyramidPair& images, Candidate& candidate) const {
  if (kSofteningGain * candidate.evidence.coverage() < 1 && soften(images, candidate)) return;
  for (double fineness = kSharpening;; fineness *= kSharpening) {
    const Cells cells = match_cells(images, candidate.model.map, fineness, 0.8 * candidate.step);
    if (std::ssize(cells.pairs) < kMinInliers) return;
    std::optional<FittedModel> model =
        fit_simplest(images, cells.pairs, kCellTolerance * cells.step);
    if (!model || 3 * model->inliers < 2 * candidate.evidence.confirming) return;
    candidate.model = std::move(*model);
    candidate.step = cells.step;
  }
}

double disagreement(const Matrix3& one, const Matrix3& other,
                    std::span<const Correspondence<float>> matches) {
  std::vector<double> distances;
  for (const Correspondence<float>& match : matches) {
    const Vec2 here = map_point(one, {match.x1, match.y1});
    const Vec2 there = map_point(other, {match.x1, match.y1});
    distances.push_back(std::fmin(std::hypot(here.x - there.x, here.y - there.y), 1e30));
  }
  return distances.empty() ? INFINITY : median_of(std::move(distances));
}

}  // namespace saccade::detail
