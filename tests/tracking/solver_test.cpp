#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tracking/kernels/point_to_plane.h"

namespace saccade::detail {
namespace {

using Vector6 = std::array<float, 6>;

Twist as_twist(const Vector6& v) { return {{v[0], v[1], v[2]}, {v[3], v[4], v[5]}}; }

class Solver : public testing::Test {
 protected:
  float number() { return std::uniform_real_distribution<float>(-1, 1)(random_); }
  Point any_point() { return {number(), number(), number()}; }
  Vector6 any_vector() { return {number(), number(), number(), number(), number(), number()}; }

 private:
  std::mt19937 random_{7};
};

TEST_F(Solver, TheJacobianMatchesCentralDifferences) {
  constexpr float kStep = 1e-2F;
  const Point live = any_point();
  const Point normal = any_point();
  Vector6 analytic{};
  plane_jacobian(live, normal, analytic.data());
  for (int index = 0; index < 6; ++index) {
    const auto distance = [&](float amount) {
      Vector6 motion{};
      motion[index] = amount;
      return dot_product(normal, moved(cayley_map(as_twist(motion)), live));
    };
    EXPECT_NEAR(analytic[index], (distance(kStep) - distance(-kStep)) / (2 * kStep), 1e-4);
  }
}

TEST_F(Solver, CholeskyRecoversAPlantedSolutionAndRefusesASingularMatrix) {
  const Vector6 planted = any_vector();
  std::array<float, kTriangleSize> matrix{};
  EXPECT_FALSE(factor_cholesky(std::array(matrix).data()));
  Vector6 right_side{};
  for (int equation = 0; equation < 30; ++equation) {
    const Vector6 row = any_vector();
    add_outer_product(row.data(), 1, matrix.data());
    float value = 0;
    for (int index = 0; index < 6; ++index) value += row[index] * planted[index];
    add_multiple(row.data(), value, right_side.data());
  }
  ASSERT_TRUE(factor_cholesky(matrix.data()));
  solve_factored(matrix.data(), right_side.data());
  for (int index = 0; index < 6; ++index) EXPECT_NEAR(right_side[index], planted[index], 1e-5);
}

TEST_F(Solver, TheDisplacementMatrixSumsHowFarPointsMove) {
  const Vector6 motion = any_vector();
  std::array<float, kSumCount> degeneracy_sums{};
  float expected = 0;
  for (int count = 0; count < 10; ++count) {
    const Point at = any_point();
    add_degeneracy_terms(at, any_point(), degeneracy_sums.data());
    const Point shift = displacement(as_twist(motion), at);
    expected += dot_product(shift, shift);
  }
  std::array<float, kTriangleSize> matrix{};
  displacement_matrix(degeneracy_sums.data(), matrix.data());
  float form = 0;
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j < 6; ++j) {
      form += motion[i] * motion[j] * matrix[triangle_index(std::max(i, j), std::min(i, j))];
    }
  }
  EXPECT_NEAR(form, expected, 1e-4);
}

}  // namespace
}  // namespace saccade::detail
