// The kernels for patches and views, on inputs small enough for Oclgrind.
#include <array>
#include <cmath>
#include <numeric>

#include "registration/kernels/registration.h"
#include "registration/tilted_views.hpp"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"
#include "support/backends.hpp"

namespace saccade::detail {

extern const Program kRegistrationProgram;

namespace {

using TinyPatches = test::BackendTest;

TEST_P(TinyPatches, UseGuidedMatchesBeyondTheirConvergenceBasin) {
  constexpr int kSide = 80;
  constexpr float kShift = 7.4F;
  // The ripples repeat every 12 pixels or so, so an unguided patch would converge on the wrong one.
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
  Buffer<PairParams> params(stream);
  Buffer<FitReport> guess(stream);
  Buffer<OrbKeypoint> keypoints(stream);
  Buffer<uint> descriptors(stream, 3 * kOrbWords);
  Buffer<int> counts(stream);
  const Buffer<PointPair> results(stream, 2);
  pixels.write(both);
  params.write(std::array{PairParams{{0, kSide, kSide}, {kSide * kSide, kSide, kSide}, 1}});
  guess.write(std::array{FitReport{.map = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}});
  // The second image's one keypoint is a little off, and the first's last is at the border.
  keypoints.write(std::array<OrbKeypoint, 3>{{{43, 42, 62}, {35, 35, 62}, {2, 35, 62}}});
  descriptors.fill_bytes(0);
  counts.write(std::array{1, 2});

  Plan plan(stream);
  plan.launch(SACCADE_KERNEL(kRegistrationProgram, track_patches), {2, kPatchSamples}, params,
              guess, pixels, keypoints, descriptors, counts, results);
  plan.run();
  const std::vector<PointPair> pairs = results.read(2);
  EXPECT_EQ(pairs[0].x1, 35);
  EXPECT_NEAR(pairs[0].x2, 35 + kShift, 0.1);
  EXPECT_NEAR(pairs[0].y2, 35 + kShift, 0.1);
  EXPECT_EQ(pairs[1].x1, kPatchUntrackable);
}

SACCADE_TEST_ON_GPUS(TinyPatches);

using TinyViews = test::BackendTest;

TEST_P(TinyViews, AreRenderedAndTheirMatchesMappedBackToTheImages) {
  const ViewMatchParams host_params = make_view_params({{0, 8, 4}, {32, 8, 4}});
  std::vector<uchar> both(64);
  std::iota(both.begin(), both.end(), 0);
  // Each view has two keypoints, of which the second is outside. View 1 is half the size.
  std::vector<OrbKeypoint> host_keypoints;
  for (int view = 0; view < kViews; ++view) {
    host_keypoints.insert(host_keypoints.end(), {{1, 1}, {50, 1}});
  }

  const Stream stream(DeviceContext::of(device())->gpu());
  Buffer<ViewMatchParams> params(stream);
  Buffer<uchar> pixels(stream);
  Buffer<OrbKeypoint> keypoints(stream);
  Buffer<MatchRecord> matches(stream);
  Buffer<int> match_counts(stream);
  const Buffer<uchar> views(stream, end_of(host_params.views[kViews - 1].target));
  const Buffer<PointPair> points(stream, 4, NewRoom::zeroed);
  const Buffer<float> distances(stream, 4, NewRoom::zeroed);
  const Buffer<int> counts(stream, 2);
  params.write({&host_params, 1});
  pixels.write(both);
  keypoints.write(host_keypoints);
  matches.write(std::array<MatchRecord, 4>{{{0, 1, 5}, {}, {1, 0, 6}, {0, 0, 7}}});
  match_counts.write(std::array{1, 2});

  Plan plan(stream);
  plan.launch(SACCADE_KERNEL(kRegistrationProgram, render_views), {1, kTeamSize}, params, pixels,
              views);
  plan.launch(SACCADE_KERNEL(kRegistrationProgram, unwarp_matches), {2, kMaxGroupSize}, params,
              keypoints, 2, matches, match_counts, 2, points, distances, counts);
  plan.run();
  const std::vector<uchar> drawn = views.read(34);
  EXPECT_TRUE(std::equal(both.begin(), both.begin() + 32, drawn.begin()));
  EXPECT_NEAR(drawn[33], (2 + 3 + 10 + 11) / 4.0, 0.5);
  EXPECT_EQ(counts.read(2), (std::vector{0, 1}));
  const PointPair unwarped = points.read(3)[2];
  EXPECT_EQ((std::array{unwarped.x1, unwarped.y1, unwarped.x2, unwarped.y2, distances.read(3)[2]}),
            (std::array{2.5F, 2.5F, 1.0F, 1.0F, 7.0F}));
}

SACCADE_TEST_ON_GPUS(TinyViews);

}  // namespace
}  // namespace saccade::detail
