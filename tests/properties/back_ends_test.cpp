// Every job on seeded sizes from 1x1 up, strides and options. One object takes all the sizes in
// turn, with padded rows, and must answer as a new object on the CPU does with packed ones.

#include <fmt/core.h>

#include <random>

#include "features/orb/pictures.hpp"
#include "features/surf/reference.hpp"
#include "flow/dense/frames.hpp"
#include "saccade/saccade.hpp"
#include "scene/planted_matches.hpp"
#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

/// A copy whose rows are apart, and start anywhere, among values that would spoil any result.
template <class Pixel>
class Padded {
 public:
  Padded(const Image<Pixel>& image, int padding, Pixel poison)
      : memory_(static_cast<std::size_t>(image.width() + padding) * image.height(), poison),
        view_{&memory_[padding], image.width(), image.height(),
              (image.width() + padding) * sizeof(Pixel)} {
    for (int y = 0; y < image.height(); ++y) {
      std::copy_n(&image(0, y), image.width(), &memory_[y * (image.width() + padding) + padding]);
    }
  }

  [[nodiscard]] const ImageView<Pixel>& view() const { return view_; }

 private:
  std::vector<Pixel> memory_;
  ImageView<Pixel> view_;
};

class Properties : public BackendTest {
 protected:
  int between(int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  }
  bool coin() { return between(0, 1) == 1; }

  template <class Pixel>
  Padded<Pixel> padded(const Image<Pixel>& image, std::type_identity_t<Pixel> poison) {
    return {image, between(0, 19), poison};
  }

  /// Calls `check` with a large size, 1x1, a tiny one, two thin ones and one in between.
  template <class Check>
  void for_sizes(int most, const Check& check) {
    const std::vector<std::array<int, 2>> sizes{{between(most / 2, most), between(most / 2, most)},
                                                {1, 1},
                                                {between(1, 9), between(1, 9)},
                                                {between(1, most), between(1, 3)},
                                                {between(1, 3), between(1, most)},
                                                {between(10, most), between(10, most)}};
    for (const auto& [width, height] : sizes) {
      SCOPED_TRACE(fmt::format("case {}, {}x{}", cases_++, width, height));
      check(width, height);
    }
  }

  Grey mask_or_none(int width, int height) { return coin() ? noise(width, height, 0, 3) : Grey(); }

  [[nodiscard]] const Device& cpu() const { return cpu_; }

 private:
  std::mt19937 random_{1};
  int cases_ = 0;
  Device cpu_{{.backend = Backend::cpu, .threads = 1}};
};
SACCADE_TEST_ON_ALL(Properties);

constexpr int kRounds = 8;

TEST_P(Properties, OrbGivesTheSameBits) {
  std::size_t keypoints = 0;
  for (int round = 0; round < 2 * kRounds; ++round) {
    const int levels = between(1, 8);
    const OrbOptions options{.max_features = between(1, 400),
                             .scale_factor = 0.1F * static_cast<float>(between(11, 20)),
                             .levels = levels,
                             .edge = between(0, 35),
                             .first_level = between(0, std::min(levels - 1, 1)),
                             .wta_k = between(2, 4),
                             .score = coin() ? OrbScore::harris : OrbScore::fast,
                             .patch_size = between(2, 45),
                             .fast_threshold = between(0, 30),
                             .spread = coin(),
                             .subpixel = coin()};
    Orb orb(device(), options);
    for_sizes(180, [&](int width, int height) {
      const Grey image = coin() ? rectangles(width, height) : noise(width, height);
      const Grey mask = mask_or_none(width, height);
      const Copied expected = detect(cpu(), options, image, mask);
      EXPECT_TRUE(Copied(orb.detect(padded(image, 255).view(), mask.view())) == expected);
      keypoints += expected.keypoints.size();
    });
  }
  EXPECT_GT(keypoints, 1000);
}

TEST_P(Properties, SurfFindsTheSameBlobs) {
  std::size_t keypoints = 0;
  for (int round = 0; round < kRounds; ++round) {
    const SurfOptions options{.hessian_threshold = static_cast<float>(between(1, 200)),
                              .octaves = between(1, 5),
                              .layers = between(1, 4),
                              .extended = coin(),
                              .upright = coin(),
                              .max_features = coin() ? 0 : between(1, 100)};
    Surf surf(device(), options);
    for_sizes(180, [&](int width, int height) {
      const Grey image = rectangles(width, height);
      const Grey mask = mask_or_none(width, height);
      const Blobs expected = find_blobs(cpu(), options, image, mask);
      const Blobs found(surf.detect(padded(image, 255).view(), mask.view()));
      keypoints += expected.keypoints.size();
      if (found.keypoints.empty() && expected.keypoints.empty()) return;
      EXPECT_TRUE(are_interchangeable(found, expected));
    });
  }
  EXPECT_GT(keypoints, 300);
}

// The values are whole and small, so that L2's sums are exact in any order, and ties are common.
TEST_P(Properties, TheMatcherPairsTheSameRows) {
  std::size_t pairs = 0;
  for (int round = 0; round < 2 * kRounds; ++round) {
    const MatcherOptions options{.ratio = coin() ? 1.0F : 0.95F, .mutual = coin()};
    const Metric metric = std::array{Metric::hamming, Metric::hamming2, Metric::l2}.at(round % 3);
    const int length = coin() ? between(1, 140) : 32 << between(0, 2);
    Matcher matcher(device(), options);
    const auto rows = [&]<class Value>(const ImageView<Value>& set) {
      return DescriptorView{set.data, set.height, length, metric, set.stride_bytes};
    };
    const auto compare = [&](const auto& queries, const auto& train) {
      const Matches expected =
          Matcher(cpu(), options).match(rows(queries.view()), rows(train.view()));
      const Matches found =
          matcher.match(rows(padded(queries, 99).view()), rows(padded(train, 99).view()));
      EXPECT_TRUE(std::ranges::equal(found, expected, [](const Match& a, const Match& b) {
        return a.query == b.query && a.train == b.train && a.second_train == b.second_train &&
               std::abs(a.distance - b.distance) <= 1e-6F * b.distance;
      }));
      pairs += expected.size();
    };
    for_sizes(300, [&](int query_count, int train_count) {
      const Grey queries = noise(length, query_count);
      const Grey train = noise(length, train_count, 1, 200);
      metric == Metric::l2 ? compare(scaled<float>(queries, 1), scaled<float>(train, 1))
                           : compare(queries, train);
    });
  }
  EXPECT_GT(pairs, 1000);
}

TEST_P(Properties, FitsFindTheSameModel) {
  int found = 0;
  for (int round = 0; round < kRounds; ++round) {
    const HomographyOptions options{.model = static_cast<MotionModel>(between(0, 2)),
                                    .method = static_cast<FitMethod>(between(0, 2)),
                                    .max_iterations = 2000,
                                    .seed = static_cast<std::uint32_t>(round)};
    HomographyEstimator estimator(device(), options);
    for_sizes(60, [&](int across, int down) {
      const int count = across * down;
      const scene::PlantedMatches planted = scene::plant_matches(
          {count, count < 40 ? 1 : 0.8, 0.1, options.model, static_cast<std::uint32_t>(count)});
      const HomographyFit expected = HomographyEstimator(cpu(), options).estimate(planted.matches);
      const HomographyFit fit = estimator.estimate(planted.matches);
      ASSERT_EQ(fit.reason(), expected.reason());
      if (!fit || count < 40) return;
      EXPECT_LT(scene::corner_error(fit.homography(), expected.homography()), 0.1);
      ++found;
    });
  }
  EXPECT_GE(found, 2 * kRounds);
}

TEST_P(Properties, RegistrationFindsTheSameMapAndWarp) {
  int found = 0;
  for (int round = 0; round < kRounds / 2; ++round) {
    const RegistrationOptions options{.max_features = between(200, 600),
                                      .model = static_cast<MotionModel>(between(0, 2)),
                                      .tilted_views = false};
    Registration registration(device(), options);
    Registration on_cpu(cpu(), options);
    for_sizes(300, [&](int width, int height) {
      const Grey first = rectangles(width, height);
      const Grey second = rectangles(width, height, 2.5);
      const Alignment expected = on_cpu.align(first.view(), second.view());
      const Alignment fit = registration.align(padded(first, 255).view(), padded(second, 0).view());
      ASSERT_EQ(fit.reason(), expected.reason());
      if (fit) {
        EXPECT_LT(scene::corner_error(fit.homography(), expected.homography(), width, height), 0.2);
        ++found;
      }
      const std::array map{0.9, 0.1, -0.37, -0.1, 0.9, 0.21, 1e-4, 0.0, 1.0};
      EXPECT_TRUE(std::ranges::equal(registration.warp(padded(first, 255).view(), map, height, 7),
                                     on_cpu.warp(first.view(), map, height, 7),
                                     [](int a, int b) { return std::abs(a - b) <= 1; }));
    });
  }
  EXPECT_GE(found, kRounds / 2);
}

TEST_P(Properties, FlowFindsTheSameField) {
  for (int round = 0; round < kRounds; ++round) {
    const FlowOptions options{.preset = kPresets.at(round % 3), .validity = coin()};
    DenseFlow flow(device(), options);
    for_sizes(120, [&](int width, int height) {
      const Grey a = clouds(width, height);
      const Grey b = clouds(width, height, {0.8F, -0.4F});
      // Less than a patch across hardly fixes the flow, and back ends solve tiles of other sizes.
      const double tolerance = std::min(width, height) < 8 ? 0.2 : 0.05;
      const auto compare = [&](const auto& from, const auto& to) {
        const Field field = copied(flow.compute(padded(from, 255).view(), padded(to, 0).view()));
        EXPECT_LT(mean_distance(field, flow_of(cpu(), options, from, to)), tolerance);
      };
      const int type = between(0, 2);
      if (type == 0) compare(a, b);
      if (type == 1) compare(scaled<std::uint16_t>(a, 200), scaled<std::uint16_t>(b, 200));
      if (type == 2) compare(scaled<float>(a, 0.01), scaled<float>(b, 0.01));
    });
  }
}

TEST_P(Properties, NeedlesHaveTheSameMeansAndVertices) {
  for (int round = 0; round < kRounds; ++round) {
    const NeedleOptions options{.cell_size = between(2, 40), .max_flow = coin() ? 0.0F : 5.0F};
    NeedleMap map(device(), options);
    for_sizes(150, [&](int width, int height) {
      Field field(width, height);
      std::ranges::transform(clouds(width, height), field.begin(), [](float grey) {
        return grey < 90 ? kUnknownFlow : FlowVector{grey / 16, 3 - grey / 64};
      });
      const Needles expected = NeedleMap(cpu(), options).compute(field.view());
      const Needles found = map.compute(padded(field, {99, 99}).view());
      EXPECT_TRUE(std::ranges::equal(found.means(), expected.means(), [](auto a, auto b) {
        return std::hypot(a.u - b.u, a.v - b.v) < 1e-4F;
      }));
      EXPECT_TRUE(std::ranges::equal(found.vertices(), expected.vertices(), [](Vec3 a, Vec3 b) {
        return std::hypot(a.x - b.x, a.y - b.y) < 1e-3F * (1 + std::hypot(b.x, b.y));
      }));
    });
  }
}

TEST_P(Properties, SlamFindsTheSamePoses) {
  int tracked = 0;
  for (int round = 0; round < kRounds / 2; ++round) {
    const SlamOptions options{.voxel_size = 0.01F * static_cast<float>(between(3, 6)),
                              .max_depth = static_cast<float>(between(4, 6))};
    for_sizes(150, [&](int width, int height) {
      const auto focal = static_cast<float>(std::max(width, height));
      const Camera camera{0.8F * focal, 0.8F * focal, width / 2.0F, height / 2.0F, width, height};
      Slam slam(device(), camera, options);
      Slam on_cpu(cpu(), camera, options);
      for (int number = 0; number < 3; ++number) {
        const Depth depth = room_frame(number, camera);
        const SlamResult expected = on_cpu.process({depth_view(depth)});
        const SlamResult result =
            slam.process({{padded(depth, 5000).view(), scene::kDepthUnitsPerMetre}});
        // With a handful of pixels, rounding decides between lost and under-constrained.
        const bool is_tracked = expected.status == TrackingStatus::tracked;
        ASSERT_EQ(result.status == TrackingStatus::tracked, is_tracked);
        if (!is_tracked || number == 0) continue;
        EXPECT_LT(metres_apart(result.world_from_camera, expected.world_from_camera), 1e-3);
        ++tracked;
      }
    });
  }
  EXPECT_GE(tracked, kRounds);
}

}  // namespace
}  // namespace saccade::test
