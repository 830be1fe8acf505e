// Registration's accuracy on photographs.
#include "registration/photographs.hpp"

namespace saccade::test {
namespace {

TEST_P(Photographs, AlignWithTheirPublishedHomographies) { expect_published_homographies({}, 10); }

TEST_P(Photographs, AlignWithTheirWarpsToATenthOfAPixel) {
  const std::array<Motion, 4> motions{{{.rotation = 0.02},
                                       {.rotation = 0.5, .zoom = 0.8, .perspective = 0.15},
                                       {.rotation = -2, .zoom = 1.3, .perspective = -0.1},
                                       {.rotation = 1, .zoom = 0.6, .squeeze = 0.8}}};
  Registration registration(device());
  for (std::size_t scene = 0; scene < kScenes.size(); ++scene) {
    const Grey first = photograph(kScenes[scene], 1);
    for (std::size_t index = 0; index < motions.size(); ++index) {
      if (!uses_all_pairs() && index != scene) continue;
      const Matrix motion = motions[index].about_centre(first);
      const double error = corner_error(
          registration.align(first.view(), moved(first, motion).view()), motion, first);
      fmt::print("{}, motion {}: {:.3f} px\n", kScenes[scene], index, error);
      EXPECT_LT(error, 0.1) << kScenes[scene] << index;
    }
  }
}

TEST_P(Photographs, OfDifferentScenesGiveNoModel) {
  Registration registration(device());
  std::vector<Grey> images;
  for (int number = 1; number <= 6; ++number) {
    for (const char* scene : kScenes) images.push_back(photograph(scene, number));
  }
  int pairs = 0;
  int models = 0;
  const std::size_t few = GetParam() == Backend::cpu ? 3 : 2;
  for (std::size_t second = 1; second < (uses_all_pairs() ? images.size() : few); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      if ((second - first) % kScenes.size() == 0) continue;
      ++pairs;
      models += registration.align(images[first].view(), images[second].view()) ? 1 : 0;
    }
  }
  fmt::print("{} models from {} unrelated pairs\n", models, pairs);
  EXPECT_LE(models, pairs / 100);
}

SACCADE_TEST_ON_ALL(Photographs);

}  // namespace
}  // namespace saccade::test
