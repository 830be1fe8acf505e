#include "scene/planted_matches.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace saccade::scene {
namespace {

constexpr double kSide = PlantedMatches::kSide;

/// A turn of up to 17 degrees and a zoom of up to 20%, then what else the model allows.
Matrix3 random_map(MotionModel model, std::mt19937& random) {
  const auto up_to = [&](double most) {
    return std::uniform_real_distribution<>(-most, most)(random);
  };
  const double turn = up_to(0.3);
  const double zoom = 1 + up_to(0.2);
  const double cosine = zoom * std::cos(turn);
  const double sine = zoom * std::sin(turn);
  Matrix3 map{cosine, -sine, up_to(100), sine, cosine, up_to(100), 0, 0, 1};
  if (model == MotionModel::translation) return {1, 0, map[2], 0, 1, map[5], 0, 0, 1};
  if (model == MotionModel::similarity) return map;
  for (const int entry : {0, 1, 3, 4}) map[entry] += up_to(0.1);
  if (model == MotionModel::affine) return map;
  for (const int entry : {6, 7}) map[entry] = up_to(0.2 / kSide);
  return map;
}

}  // namespace

PlantedMatches plant_matches(const MatchRecipe& recipe) {
  std::mt19937 random(recipe.seed);
  PlantedMatches planted{.truth = random_map(recipe.model, random)};
  planted.is_planted.resize(recipe.count);
  std::fill_n(planted.is_planted.begin(), std::lround(recipe.count * recipe.inlier_share), 1);
  std::ranges::shuffle(planted.is_planted, random);

  std::uniform_real_distribution<float> anywhere(0, kSide);
  std::normal_distribution<> normal;
  for (const std::uint8_t is_planted : planted.is_planted) {
    Correspondence<float> match{anywhere(random), anywhere(random), anywhere(random),
                                anywhere(random)};
    if (is_planted != 0) {
      const auto [x, y] = transform(planted.truth, match.x1, match.y1);
      match.x2 = static_cast<float>(x + recipe.noise * normal(random));
      match.y2 = static_cast<float>(y + recipe.noise * normal(random));
    }
    planted.matches.push_back(match);
  }
  return planted;
}

std::array<double, 2> transform(const Matrix3& map, double x, double y) {
  const double w = map[6] * x + map[7] * y + map[8];
  return {(map[0] * x + map[1] * y + map[2]) / w, (map[3] * x + map[4] * y + map[5]) / w};
}

double corner_error(const Matrix3& one, const Matrix3& other, double right, double bottom) {
  double sum = 0;
  for (const double x : {0.0, right}) {
    for (const double y : {0.0, bottom}) {
      const auto [one_x, one_y] = transform(one, x, y);
      const auto [other_x, other_y] = transform(other, x, y);
      sum += std::hypot(one_x - other_x, one_y - other_y);
    }
  }
  return sum / 4;
}

}  // namespace saccade::scene
