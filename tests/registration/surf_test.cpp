// Registration with SURF. The tilted views are off wherever ORB could otherwise supply the answer.
#include "registration/photographs.hpp"

namespace saccade::test {
namespace {

using SurfRegistering = BackendTest;
using SurfPhotographs = Photographs;
SACCADE_TEST_ON_ALL(SurfRegistering);
SACCADE_TEST_ON_ALL(SurfPhotographs);

RegistrationOptions only_surf(const SurfOptions& surf = {}, int max_features = 500) {
  return {.max_features = max_features, .tilted_views = false, .surf = surf};
}

TEST_P(SurfRegistering, FindsARotationUnlessItIsUpright) {
  const Grey first = rectangles(333, 250);
  const Matrix motion =
      Motion{.rotation = 1.5, .zoom = 0.9, .perspective = 0.1}.about_centre(first);
  const Grey second = moved(first, motion);
  const auto align = [&](const SurfOptions& surf) {
    return Registration(device(), only_surf(surf)).align(first.view(), second.view());
  };
  EXPECT_LT(corner_error(align({}), motion, first), 0.1);
  EXPECT_LT(corner_error(align({.extended = true}), motion, first), 0.1);
  EXPECT_FALSE(align({.upright = true}));
  EXPECT_EQ(align({.hessian_threshold = 1e9F}).reason(), FitReason::too_few_matches);
  EXPECT_EQ(align({.max_features = 3}).reason(), FitReason::too_few_matches);
  EXPECT_THROW(align({.hessian_threshold = -1}), InvalidArgument);
}

TEST_P(SurfRegistering, GivesTheSameBitsFromAKeptReferenceAndSurvivesBlankFrames) {
  const Grey first = rectangles(333, 250);
  const Grey second = moved(first, Motion{.rotation = 0.1}.about_centre(first));
  Registration registration(device(), only_surf({.upright = true}));
  registration.set_reference(Grey(first).view());
  EXPECT_EQ(registration.align(Grey(1, 1).view()).reason(), FitReason::too_few_matches);
  const Alignment kept = registration.align(second.view());
  ASSERT_TRUE(kept);
  EXPECT_EQ(registration.align(first.view(), second.view()).homography(), kept.homography());
}

TEST_P(SurfPhotographs, AlignWithTheirPublishedHomographies) {
  // The published homography of boat 1 to 6 is itself 10 to 11 pixels from the images' best fit.
  expect_published_homographies({.surf = SurfOptions{}}, 11);
}

TEST_P(SurfPhotographs, AlignWithoutTiltedViewsOrGiveNoModel) {
  Registration registration(device(), only_surf({}, 2000));
  for (const char* scene : kScenes) {
    if (!uses_all_pairs() && scene != kScenes[0]) continue;
    const Grey first = photograph(scene, 1);
    const Alignment fit = registration.align(first.view(), photograph(scene, 3).view());
    EXPECT_LT(corner_error(fit, truth(scene, 3), first), 5) << scene;
    EXPECT_FALSE(registration.align(photograph(scene == kScenes[0] ? "boat" : "graf", 2).view()));
  }
}

}  // namespace
}  // namespace saccade::test
