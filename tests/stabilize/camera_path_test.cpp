#include "stabilize/camera_path.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace saccade::detail {
namespace {

using Complex = std::complex<double>;

constexpr double kHalfWidth = 16.0 / 9;

/// A steady pan, and a shake of that size in place and angle.
std::vector<Similarity> shaky_steps(int count, double shake) {
  const auto from_world = [&](int frame) {
    return Similarity{std::polar(1.0, shake / 2 * std::sin(1.9 * frame)),
                      {shake * std::sin(0.7 * frame), shake * std::cos(1.3 * frame)}};
  };
  std::vector<Similarity> steps(count);
  for (int frame = 1; frame < count; ++frame) {
    const Similarity last = from_world(frame - 1);
    const Similarity next = from_world(frame);
    const Complex factor = next.factor / last.factor;
    steps[frame] = {factor, next.shift - factor * last.shift + next.factor * 0.01};
  }
  return steps;
}

TEST(CameraPath, ASteadyPanIsLeftAlone) {
  for (const int count : {1, 2, 3, 200}) {
    const SteadyShot shot = steady_shot(shaky_steps(count, 0), {kHalfWidth, 15, 0.15});
    EXPECT_NEAR(shot.crop, 0, 1e-9);
    EXPECT_NEAR(std::abs(shot.corrections.back().shift), 0, 1e-9);
  }
}

TEST(CameraPath, NoCornerLeavesItsFrameAndTheCropIsBounded) {
  for (const double max_crop : {0.0, 0.01, 0.5}) {
    const SteadyShot shot = steady_shot(shaky_steps(300, 0.03), {kHalfWidth, 15, max_crop});
    EXPECT_LE(shot.crop, max_crop + 1e-9);
    for (const auto& [factor, shift] : shot.corrections) {
      for (const Complex corner : {Complex(kHalfWidth, 1), Complex(kHalfWidth, -1),
                                   Complex(-kHalfWidth, 1), Complex(-kHalfWidth, -1)}) {
        ASSERT_LE(std::abs((factor * corner + shift).real()), kHalfWidth + 1e-9);
        ASSERT_LE(std::abs((factor * corner + shift).imag()), 1 + 1e-9);
      }
    }
  }
}

TEST(CameraPath, AnEvenShakeGoesAndALongShotHasNoSeams) {
  const std::vector<Similarity> steps = shaky_steps(9000, 0.02);
  const SteadyShot shot = steady_shot(steps, {kHalfWidth, 15, 0.15});
  EXPECT_LT(std::sqrt(shot.squares_after / shot.squares_before), 0.1);
}

}  // namespace
}  // namespace saccade::detail
