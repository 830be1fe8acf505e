// The Oxford photographs (Mikolajczyk et al. 2005). CUDA takes every pair. The others
// may be slow, and take samples unless $SACCADE_ALL_PAIRS is set.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "registration/motions.hpp"
#include "saccade/io.hpp"
#include "support/backends.hpp"
#include "support/real_data.hpp"

namespace saccade::test {

inline constexpr std::array kScenes{"graf", "boat", "bikes", "leuven"};

class Photographs : public BackendTest {
 protected:
  void SetUp() override {
    folder_ = real_data("oxford");
    SACCADE_NEED_DATA(folder_);
    BackendTest::SetUp();
  }

  [[nodiscard]] static bool uses_all_pairs() {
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

  void expect_published_homographies(const RegistrationOptions& options, double max_error) const {
    Registration registration(device(), options);
    int rough = 0;
    for (const char* scene : kScenes) {
      const Grey first = photograph(scene, 1);
      registration.set_reference(first.view());
      for (int number = 2; number <= 6; ++number) {
        if (!uses_all_pairs() && GetParam() == Backend::opencl && number != 4) continue;
        const Alignment fit = registration.align(photograph(scene, number).view());
        const double error = corner_error(fit, truth(scene, number), first);
        fmt::print("{} 1 to {}: {:.2f} px, {} inliers of {}{}\n", scene, number, error,
                   fit.inliers(), fit.matches().size(),
                   fit.used_tilted_views() ? ", with tilted views" : "");
        EXPECT_LT(error, max_error) << scene << number;
        rough += error < 3 ? 0 : 1;
      }
    }
    EXPECT_LE(rough, 5);
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace saccade::test
