// The distance transform, against a search of every obstacle.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "core/vec3.hpp"
#include "saccade/distance_field.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using namespace detail::vec3;

OccupancyGrid random_grid(const std::array<int, 3>& size, double occupied_share, unsigned seed) {
  OccupancyGrid grid{{-1, 2, 0.5F},
                     0.05F,
                     size,
                     std::vector<std::int8_t>(std::size_t{1} * size[0] * size[1] * size[2])};
  std::mt19937 random(seed);
  std::discrete_distribution<int> state{0.8, 0.2, occupied_share};
  for (std::int8_t& cell : grid.cells) cell = static_cast<std::int8_t>(state(random) - 1);
  return grid;
}

Vec3 centre_of(const OccupancyGrid& grid, int cell) {
  const int row = cell / grid.size[0];
  const int layer = row / grid.size[1];
  return grid.origin + Vec3{static_cast<float>(cell % grid.size[0]),
                            static_cast<float>(row % grid.size[1]), static_cast<float>(layer)} *
                           grid.cell_size;
}

void expect_exact(DistanceField& field, const OccupancyGrid& grid) {
  std::vector<Vec3> obstacles;
  for (int cell = 0; cell < std::ssize(grid.cells); ++cell) {
    if (grid.cells[cell] > 0) obstacles.push_back(centre_of(grid, cell));
  }
  field.compute(grid);
  const std::vector<float> distances = field.distances();
  ASSERT_EQ(distances.size(), grid.cells.size());
  for (int cell = 0; cell < std::ssize(distances); ++cell) {
    float nearest = INFINITY;
    for (const Vec3& obstacle : obstacles)
      nearest = std::min(nearest, length(obstacle - centre_of(grid, cell)));
    ASSERT_THAT(distances[cell],
                testing::NanSensitiveFloatNear(grid.cells[cell] == 0 ? NAN : nearest, 1e-5F))
        << cell;
  }
}

class Distances : public BackendTest {};
SACCADE_TEST_ON_ALL(Distances);
class TinyDistances : public BackendTest {};
SACCADE_TEST_ON_ALL(TinyDistances);

TEST_P(Distances, AreExactForEveryShapeAndDensity) {
  DistanceField field(device());
  unsigned seed = 0;
  for (const std::array<int, 3>& size :
       {std::array{37, 21, 11}, {1, 1, 1}, {300, 1, 2}, {1, 130, 3}, {2, 3, 140}, {64, 33, 1}}) {
    for (const double share : {0.0, 0.002, 0.05})
      expect_exact(field, random_grid(size, share, ++seed));
  }
}

TEST_P(TinyDistances, AreExactAndCanBeSampled) {
  DistanceField field(device());
  OccupancyGrid grid = random_grid({7, 5, 3}, 0.05, 1);
  grid.cells[9] = OccupancyGrid::kOccupied;
  expect_exact(field, grid);
  EXPECT_NEAR(field.sample(std::array{centre_of(grid, 9)})[0].distance, 0, 1e-5);
}

TEST_P(Distances, GiveTheWayOutAndNothingWhereUnseen) {
  OccupancyGrid grid{{}, 0.1F, {21, 21, 21}, std::vector(21UL * 21 * 21, OccupancyGrid::kFree)};
  grid.cells[grid.cells.size() / 2] = OccupancyGrid::kOccupied;
  grid.cells[0] = OccupancyGrid::kUnseen;
  DistanceField field(device());
  field.compute(grid);
  const Vec3 offset{0.43F, -0.56F, 0.27F};
  const auto samples = field.sample(std::vector<Vec3>{
      Vec3{1, 1, 1} + offset, {0.02F, 0, 0}, {1, 1, 2.1F}, {NAN, 1, 1}, {0.08F, 0, 0}});
  EXPECT_NEAR(samples[0].distance, length(offset), 0.005);
  EXPECT_LT(length(samples[0].gradient - normalized(offset)), 0.06);
  for (const int index : {1, 2, 3})
    EXPECT_TRUE(std::isnan(samples[index].distance) && std::isnan(samples[index].gradient.x))
        << index;
  EXPECT_NEAR(samples[4].distance, std::hypot(0.9, 1, 1), 0.005);
  EXPECT_TRUE(field.sample({}).empty());
}

TEST_P(Distances, ThatAreHeldOutlastTheNextComputation) {
  DistanceField field(device());
  const OccupancyGrid first{{}, 1, {3, 1, 1}, {1, -1, -1}};
  field.compute(first);
  const std::shared_ptr<const float> held = field.device_distances();
  expect_exact(field, {{}, 1, {3, 1, 1}, {-1, -1, 1}});
  EXPECT_NE(held, field.device_distances());
  if (GetParam() == Backend::cuda) return;
  EXPECT_THAT(std::vector(held.get(), held.get() + 3), testing::ElementsAre(0, 1, 2));
}

TEST(DistanceInput, IsChecked) {
  DistanceField field(Device({.backend = Backend::cpu}));
  EXPECT_THROW(static_cast<void>(field.distances()), InvalidArgument);
  EXPECT_THROW(field.compute({{}, 1, {2, 2, 2}, {1}}), InvalidArgument);
  EXPECT_THROW(field.compute({{}, 0, {1, 1, 1}, {1}}), InvalidArgument);
  EXPECT_THROW(field.compute({{}, 1, {0, 1, 1}, {}}), InvalidArgument);
  EXPECT_THROW(field.compute({{}, 1, {1000, 1000, 1000}, {}}), LimitExceeded);
}

}  // namespace
}  // namespace saccade::test
