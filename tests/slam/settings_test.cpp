// KFusion's settings and pictures, and lens distortion: each must do what it says.
#include <gmock/gmock.h>

#include <numeric>

#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Settings = BackendTest;
SACCADE_TEST_ON_ALL(Settings);

constexpr Rgb kGrey{128, 128, 128};

/// The result of the room's second frame, which must be tracked to within `tolerance`.
SlamResult second_frame(Slam& slam, double tolerance = 0.005, const Camera& camera = kSmallCamera) {
  scan_room(slam, 0, 1, camera);
  const SlamResult result = slam.process({depth_view(room_frame(1, camera))});
  EXPECT_EQ(result.status, TrackingStatus::tracked);
  EXPECT_LT(metres_apart(result.world_from_camera, true_pose(1)), tolerance);
  return result;
}

TEST_P(Settings, TheRatioSetsTheSizeThatIsTracked) {
  const Camera camera = scene::default_camera();
  for (const int ratio : {1, 2, 4, 8}) {
    SCOPED_TRACE(ratio);
    Slam slam(device(), camera, {.voxel_size = kCoarseVoxel, .compute_size_ratio = ratio});
    second_frame(slam, 0.005, camera);
    EXPECT_EQ(slam.render_tracking().width(), 640 / ratio);
  }
}

TEST_P(Settings, IterationsRunOutUnlessTheThresholdEndsALevel) {
  const auto iterations = [&](const std::array<int, 5>& most, float threshold) {
    Slam slam(device(), kSmallCamera,
              {.voxel_size = kCoarseVoxel, .pyramid_iterations = most, .icp_threshold = threshold});
    const SlamResult result = second_frame(slam, 0.01);
    EXPECT_GT(result.information[0], 0);
    return result.iterations;
  };
  EXPECT_EQ(iterations({3, 2, 1}, 0), 6);
  EXPECT_EQ(iterations({2, 0, 3, 2}, 0), 7);
  EXPECT_EQ(iterations({0, 4}, 0), 4);
  EXPECT_EQ(iterations({10, 5, 4}, 0.5F), 3);
}

TEST_P(Settings, AnyReductionShapeGivesTheSamePose) {
  Slam usual(device(), kSmallCamera, {.voxel_size = kCoarseVoxel});
  const Pose expected = second_frame(usual).world_from_camera;
  for (const std::array<int, 2>& shape : {std::array{1, 256}, {700, 32}}) {
    Slam slam(device(), kSmallCamera, {.voxel_size = kCoarseVoxel, .reduction_shape = shape});
    EXPECT_LT(metres_apart(second_frame(slam).world_from_camera, expected), 2e-5);
  }
}

TEST_P(Settings, TheBilateralFilterIsKFusions) {
  const Depth frame = room_frame(0);
  const auto metres = [&](int x, int y) {
    const bool inside = x >= 0 && y >= 0 && x < frame.width() && y < frame.height();
    return inside ? frame(x, y) / double{scene::kDepthUnitsPerMetre} : 0;
  };
  Tracker tracker(device(), kSmallCamera, {.max_depth = 13, .bilateral_filter = true});
  const Image<float> filtered = tracker.surface(depth_view(frame), {}).depth();
  EXPECT_LT(std::ranges::count(filtered, 0), 0.2 * filtered.size());
  for (int pixel = 0; pixel < std::ssize(filtered); ++pixel) {
    const int x = pixel % frame.width();
    const int y = pixel / frame.width();
    if (filtered(x, y) == 0) continue;
    ASSERT_NE(frame(x, y), 0);
    double sum = 0;
    double weight_sum = 0;
    for (int dy = -2; dy <= 2; ++dy) {
      for (int dx = -2; dx <= 2; ++dx) {
        const double other = metres(x + dx, y + dy);
        const double exponent =
            (dx * dx + dy * dy) / 32.0 + std::pow(other - metres(x, y), 2) / 0.02;
        const double weight = other > 0 ? std::exp(-exponent) : 0;
        sum += weight * other;
        weight_sum += weight;
      }
    }
    ASSERT_NEAR(filtered(x, y), sum / weight_sum, 0.002) << x << ' ' << y;
  }
}

TEST_P(Settings, RatesChooseTheFramesThatAreTrackedFusedAndDrawn) {
  const auto run = [&](SlamOptions options) {
    options.voxel_size = kCoarseVoxel;
    Slam slam(device(), kSmallCamera, options);
    std::string events;
    for (int number = 0; number < 7; ++number) {
      const Mesh before = slam.mesh();
      const SlamResult result = slam.process({depth_view(room_frame(number))});
      const bool skipped = result.status == TrackingStatus::skipped;
      EXPECT_EQ(slam.mesh() != before, result.fused);
      EXPECT_TRUE(skipped || metres_apart(result.world_from_camera, true_pose(number)) < 0.005);
      events += skipped ? "-" : result.fused ? "F" : "t";
      events += slam.render_model() ? "* " : " ";
    }
    return events;
  };
  EXPECT_EQ(run({.integration_rate = 3, .rendering_rate = 4}), "F* t t F t* t F ");
  EXPECT_EQ(
      run({.time_stages = true, .tracking_rate = 2, .integration_rate = 3, .rendering_rate = 5}),
      "F* - t - F -* F ");
}

TEST_P(Settings, ThePresetStartsInItsBoxAndStaysThere) {
  const SlamOptions options = kfusion_options({{3, 4, 4}, {150, 100, 100}, {0.5F, 0.25F, 0.125F}});
  EXPECT_FLOAT_EQ(options.voxel_size, 0.02F);
  Slam slam(device(), kSmallCamera, options);
  for (int round = 0; round < 2; ++round) {
    slam.reset();
    const std::vector<Pose> poses = scan_room(slam, 0, 4);
    EXPECT_EQ(poses[0], shifted(1.5, 1, 0.5));
    EXPECT_LT(metres_apart(poses[3], poses[0] * true_pose(3)), 0.005);
  }
  const std::vector<Vec3> points = slam.volume().point_cloud().points;
  EXPECT_GT(std::ranges::min(points, {}, &Vec3::y).y, 0);
  EXPECT_LT(std::ranges::max(points, {}, &Vec3::x).x, 3);
}

TEST_P(Settings, TheTrackingPictureShowsWhatBecameOfEachPixel) {
  const auto patch = [](Depth& frame, int left, const auto& change) {
    for (int y = 50; y < 70; ++y) {
      for (int x = left; x < left + 8; ++x) frame(x, y) = change(x - left);
    }
  };
  constexpr int kWall = 7500;
  Depth first(160, 120, kWall);
  patch(first, 20, [](int) { return 0; });
  Depth second(160, 120, kWall);
  patch(second, 50, [](int) { return 0; });
  patch(second, 80, [](int) { return kWall - 1000; });
  patch(second, 110, [](int x) { return kWall + 60 * (x - 4); });

  Slam slam(device(), kSmallCamera, {.voxel_size = kCoarseVoxel});
  EXPECT_EQ(slam.render_tracking(), Image<Rgb>(160, 120));
  slam.process({depth_view(first)});
  EXPECT_EQ(slam.render_tracking()(80, 60), (Rgb{0, 255, 0}));
  // The prior has it fused, so the picture must be of the model before that.
  ASSERT_TRUE(slam.process({depth_view(second), shifted(0, 0.06, 0)}).fused);
  const Image<Rgb> picture = slam.render_tracking();
  EXPECT_EQ(picture(70, 30), kGrey);
  EXPECT_EQ(picture(24, 56), (Rgb{0, 255, 0}));
  EXPECT_EQ(picture(54, 60), (Rgb{0, 0, 0}));
  EXPECT_EQ(picture(84, 60), (Rgb{0, 0, 255}));
  EXPECT_EQ(picture(114, 60), (Rgb{255, 255, 0}));
  EXPECT_EQ(picture(80, 118), (Rgb{255, 0, 0}));
}

TEST(DepthPicture, RunsThroughTheHuesBetweenWhiteAndBlack) {
  const std::array<std::uint16_t, 7> millimetres{0, 65535, 399, 401, 1916, 3999, 4001};
  const Image<Rgb> picture = render_depth({{millimetres.data(), 7, 1}, 1000});
  for (const int x : {0, 1, 2}) EXPECT_EQ(picture(x, 0), (Rgb{255, 255, 255}));
  EXPECT_EQ(picture(3, 0), (Rgb{255, 0, 0}));
  EXPECT_NEAR(picture(4, 0).r + picture(4, 0).b + 255 - picture(4, 0).g, 0, 2);
  EXPECT_EQ(picture(5, 0).b, 255);
  EXPECT_EQ(picture(6, 0), Rgb{});
}

/// Exact depth through a lens: each pixel is rendered along the ray that the lens bends onto it.
Depth distorted_frame(const Camera& camera, const Pose& world_from_camera) {
  const scene::Scene room = scene::furnished_room();
  const auto [k1, k2, p1, p2, k3] = camera.distortion;
  Depth frame(camera.width, camera.height);
  for (int pixel = 0; pixel < std::ssize(frame); ++pixel) {
    const int row = pixel / camera.width;
    const float seen_x = (static_cast<float>(pixel % camera.width) - camera.cx) / camera.fx;
    const float seen_y = (static_cast<float>(row) - camera.cy) / camera.fy;
    float x = seen_x;
    float y = seen_y;
    for (int iteration = 0; iteration < 20; ++iteration) {
      const float r2 = x * x + y * y;
      const float scale = 1 + k1 * r2 + k2 * r2 * r2 + k3 * r2 * r2 * r2;
      x = (seen_x - 2 * p1 * x * y - p2 * (r2 + 2 * x * x)) / scale;
      y = (seen_y - 2 * p2 * x * y - p1 * (r2 + 2 * y * y)) / scale;
    }
    frame.data()[pixel] = scene::render_depth(room, {1, 1, -x, -y, 1, 1}, world_from_camera)(0, 0);
  }
  return frame;
}

TEST_P(Settings, DistortionIsUndoneForTrackingAndFusion) {
  Camera lens = kSmallCamera;
  lens.distortion = {0.3F, -0.2F, 0.01F, -0.02F, 0.1F};
  const Pose start = scene::hand_held_pose(0);
  const Depth first = distorted_frame(lens, start);

  const Image<float> undone = Tracker(device(), lens).surface(depth_view(first), {}).depth();
  const Depth ideal = scene::render_depth(scene::furnished_room(), kSmallCamera, start);
  const auto same = [](float metres, int units) { return std::abs(metres - units / 5e3) < 1e-3; };
  EXPECT_GT(std::inner_product(undone.begin(), undone.end(), ideal.begin(), 0, std::plus(), same),
            0.75 * ideal.size());
  EXPECT_EQ(undone(0, 0), 0);

  const auto fusion_error = [&](const Camera& camera) {
    TsdfVolume volume(device(), {.voxel_size = kCoarseVoxel});
    volume.integrate(depth_view(first), camera, start);
    EXPECT_EQ(volume.raycast(camera, start).camera(), kSmallCamera);
    return scene::mean_surface_error(scene::furnished_room(), volume.mesh(), {});
  };
  EXPECT_LT(fusion_error(lens), 0.003);
  EXPECT_GT(fusion_error(kSmallCamera), 0.006);

  Slam slam(device(), lens, {.voxel_size = kCoarseVoxel});
  for (const int number : {0, 3, 6}) {
    const Depth frame = distorted_frame(lens, scene::hand_held_pose(number));
    EXPECT_LT(metres_apart(slam.process({depth_view(frame)}).world_from_camera, true_pose(number)),
              0.003);
  }
}

TEST_P(Settings, RaysThatALensPolynomialFoldsBackSeeNothing) {
  Camera lens = kSmallCamera;
  lens.distortion.k1 = -1;
  const Image<float> undone =
      Tracker(device(), lens).surface(depth_view(Depth(160, 120, 7500)), {}).depth();
  EXPECT_NEAR(undone(30, 60), 1.5, 1e-5);
  EXPECT_EQ(undone(4, 4), 0);
}

TEST_P(Settings, BadOnesAreRefusedByName) {
  const auto refuses = [&](const SlamOptions& options, const char* word,
                           const Camera& camera = kSmallCamera) {
    EXPECT_THAT([&] { Slam(device(), camera, options); }, ThrowsMessage<Error>(HasSubstr(word)));
  };
  refuses({.compute_size_ratio = 3}, "compute_size_ratio");
  refuses({.compute_size_ratio = 8}, "leaves nothing", scene::default_camera(16, 4));
  refuses({.pyramid_iterations = {}}, "pyramid_iterations");
  refuses({.pyramid_iterations = {4, -1}}, "pyramid_iterations");
  refuses({.pyramid_iterations = {101}}, "pyramid_iterations");
  refuses({.icp_threshold = NAN}, "icp_threshold");
  refuses({.reduction_shape = {8, 100}}, "reduction_shape");
  refuses({.initial_pose = shifted(NAN, 0, 0)}, "initial pose");
  refuses({.tracking_rate = 0}, "tracking_rate");
  refuses({.integration_rate = -1}, "integration_rate");
  refuses({.rendering_rate = 0}, "rendering_rate");
  refuses({}, "distortion", {100, 100, 80, 60, 160, 120, {.p2 = NAN}});
}

// The kernels that slam_test.cpp leaves out, at a size that Oclgrind can simulate.
using TinySettings = BackendTest;
SACCADE_TEST_ON_GPUS(TinySettings);

TEST_P(TinySettings, UndistortFilterClassifyRenderAndSample) {
  Camera camera = scene::default_camera(42, 34);
  camera.distortion.k1 = 0.05F;
  Slam slam(device(), camera,
            {.voxel_size = 0.12F,
             .truncation = 0.3F,
             .bounds = Box{{-1, -2, 0}, {2, 2, 4}},
             .pyramid_iterations = {1, 1},
             .bilateral_filter = true,
             .reduction_shape = {3, 64},
             .integration_rate = 2});
  scan_room(slam, 0, 2, camera);
  EXPECT_GT(std::ranges::count(slam.render_tracking(), kGrey), 100);
  const Image<Rgb> model = slam.render_model().value_or(Image<Rgb>());
  EXPECT_GT(model.size() - std::ranges::count(model, Rgb{}), 100);
  const std::vector<FieldSample> samples = slam.volume().sample(slam.mesh().vertices);
  EXPECT_GT(std::ranges::max(samples, {}, &FieldSample::weight).weight, 0);
}

}  // namespace
}  // namespace saccade::test
