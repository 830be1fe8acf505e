#include "saccade/geometry.hpp"

#include <gtest/gtest.h>

namespace saccade {
namespace {

const Pose kQuarterTurnAboutZ{.rotation = {0, -1, 0, 1, 0, 0, 0, 0, 1}, .translation = {1, 2, 3}};
const Pose kQuarterTurnAboutX{.rotation = {1, 0, 0, 0, 0, -1, 0, 1, 0}, .translation = {4, 0, 0}};

TEST(Pose, RotatesThenTranslates) {
  EXPECT_EQ((kQuarterTurnAboutZ * Vec3{1, 0, 0}), (Vec3{1, 3, 3}));
}

TEST(Pose, AProductAppliesItsRightFactorFirst) {
  const Vec3 point{1, 2, 3};
  EXPECT_EQ((kQuarterTurnAboutZ * kQuarterTurnAboutX) * point,
            kQuarterTurnAboutZ * (kQuarterTurnAboutX * point));
}

TEST(Pose, TheInverseUndoesIt) {
  EXPECT_EQ(inverse(kQuarterTurnAboutZ) * kQuarterTurnAboutZ, Pose{});
}

}  // namespace
}  // namespace saccade
