// Accuracy on the Oxford photographs (Mikolajczyk et al. 2005). CUDA takes every pair. The others
// may be slow, and take samples unless $SACCADE_ALL_PAIRS is set.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "registration/motions.hpp"
#include "saccade/io.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

constexpr std::array kScenes{"graf", "boat", "bikes", "leuven"};

class Photographs : public BackendTest {
 protected:
  void SetUp() override {
    const char* data = std::getenv("SACCADE_DATA");
    folder_ = std::filesystem::path(data != nullptr ? data : SACCADE_DEFAULT_DATA) / "oxford";
    if (!exists(folder_)) GTEST_SKIP() << folder_ << " is absent; set SACCADE_DATA";
    BackendTest::SetUp();
  }

  [[nodiscard]] static bool takes_all() {
    return GetParam() == Backend::cuda || std::getenv("SACCADE_ALL_PAIRS") != nullptr;
  }

  [[nodiscard]] Grey photograph(const char* scene, int number) const {
    return read_grey(folder_ / scene / fmt::format("img{}.png", number));
  }

  [[nodiscard]] Matrix truth(const char* scene, int number) const {
    std::ifstream file(folder_ / scene / fmt::format("H1to{}.txt", number));
    Matrix matrix{};
    for (double& entry : matrix) file >> entry;
    return matrix;
  }

 private:
  std::filesystem::path folder_;
};

TEST_P(Photographs, AlignWithTheirPublishedHomographies) {
  Registration registration(device());
  int rough = 0;
  for (const char* scene : kScenes) {
    const Grey first = photograph(scene, 1);
    registration.set_reference(first.view());
    for (int number = 2; number <= 6; ++number) {
      if (!takes_all() && GetParam() == Backend::opencl && number != 4) continue;
      const Alignment fit = registration.align(photograph(scene, number).view());
      const double error = corner_error(fit, truth(scene, number), first);
      fmt::print("{} 1 to {}: {:.2f} px, {} inliers of {}{}\n", scene, number, error, fit.inliers(),
                 fit.matches().size(), fit.used_tilted_views() ? ", with tilted views" : "");
      EXPECT_LT(error, 10) << scene << number;
      rough += error < 3 ? 0 : 1;
    }
  }
  EXPECT_LE(rough, 5);
}

TEST_P(Photographs, AlignWithTheirWarpsToATenthOfAPixel) {
  const std::array<Motion, 4> motions{{{.turn = 0.02},
                                       {.turn = 0.5, .zoom = 0.8, .perspective = 0.15},
                                       {.turn = -2, .zoom = 1.3, .perspective = -0.1},
                                       {.turn = 1, .zoom = 0.6, .squeeze = 0.8}}};
  Registration registration(device());
  for (std::size_t scene = 0; scene < kScenes.size(); ++scene) {
    const Grey first = photograph(kScenes[scene], 1);
    for (std::size_t index = 0; index < motions.size(); ++index) {
      if (!takes_all() && index != scene) continue;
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
  for (std::size_t second = 1; second < (takes_all() ? images.size() : few); ++second) {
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
