// The kernel that tracks patches, on a few sites, which is as much as Oclgrind has time for.
#include <array>
#include <cmath>

#include "registration/kernels/registration.h"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"
#include "support/backends.hpp"

namespace saccade::detail {

extern const Program kRegistrationProgram;

namespace {

using TinyPatches = test::BackendTest;

TEST_P(TinyPatches, FollowTheirKeypointsBeyondTheirOwnReach) {
  constexpr int kSide = 80;
  constexpr float kShift = 7.4F;
  // Ripples of about 12 pixels, so a patch left to itself would settle on the wrong one.
  std::vector<uchar> both;
  for (const double shift : {0.0F, kShift}) {
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        both.push_back(
            std::lrint(128 + 50 * (std::sin((x - shift) / 2) + std::sin((y - shift) / 2))));
      }
    }
  }

  const Stream stream(DeviceContext::of(device())->gpu());
  Buffer<uchar> pixels(stream);
  Buffer<PairOrder> order(stream);
  Buffer<FitReport> guess(stream);
  Buffer<OrbKeypoint> keypoints(stream);
  Buffer<uint> descriptors(stream, 3 * kOrbWords);
  Buffer<int> counts(stream);
  const Buffer<PointPair> results(stream, 2);
  pixels.write(both);
  order.write(std::array{PairOrder{{0, kSide, kSide}, {kSide * kSide, kSide, kSide}, 1, 1}});
  guess.write(std::array{FitReport{.map = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}});
  // The second image's one keypoint is a little off, and the first's last is at the border.
  keypoints.write(std::array<OrbKeypoint, 3>{{{43, 42, 62}, {35, 35, 62}, {2, 35, 62}}});
  descriptors.fill_bytes(0);
  counts.write(std::array{1, 2});

  Plan plan(stream);
  plan.launch(SACCADE_KERNEL(kRegistrationProgram, track_sites), {2, kPatchNodes}, order, guess,
              pixels, keypoints, descriptors, counts, results);
  plan.run();
  const std::vector<PointPair> pairs = results.read(2);
  EXPECT_EQ(pairs[0].x1, 35);
  EXPECT_NEAR(pairs[0].x2, 35 + kShift, 0.1);
  EXPECT_NEAR(pairs[0].y2, 35 + kShift, 0.1);
  EXPECT_EQ(pairs[1].x1, kSiteUnseen);
}

SACCADE_TEST_ON_GPUS(TinyPatches);

}  // namespace
}  // namespace saccade::detail
