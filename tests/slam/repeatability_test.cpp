// The same frames give the same bits, however they are passed and whatever else is running.
#include <hwy/targets.h>

#include <future>

#include "runtime/buffer.hpp"
#include "runtime/device_context.hpp"
#include "support/backends.hpp"
#include "support/rgbd.hpp"

namespace saccade::test {
namespace {

using Repeats = BackendTest;
SACCADE_TEST_ON_ALL(Repeats);

constexpr int kFrames = 5;
constexpr SlamOptions kCoarse{.voxel_size = kCoarseVoxel};

struct Scan {
  std::vector<Pose> poses;
  Mesh mesh;

  friend bool operator==(const Scan&, const Scan&) = default;
};

Scan scan(const Device& device, const SlamOptions& options, const Camera& camera = kSmallCamera) {
  Slam slam(device, camera, options);
  return {scan_room(slam, 0, kFrames, camera), slam.mesh()};
}

TEST_P(Repeats, OnANewObjectOnAnyNumberOfThreadsAndAfterAReset) {
  const Scan first = scan(Device({.backend = GetParam(), .threads = 1}), kCoarse);
  Slam slam(device(), kSmallCamera, kCoarse);
  scan_room(slam, 300, 305);
  slam.reset();
  EXPECT_TRUE((Scan{scan_room(slam, 0, kFrames), slam.mesh()}) == first);
}

TEST_P(Repeats, WhenStagesAreTimed) {
  Slam slam(device(), kSmallCamera, {.voxel_size = kCoarseVoxel, .time_stages = true});
  EXPECT_TRUE((Scan{scan_room(slam, 0, kFrames), slam.mesh()}) == scan(device(), kCoarse));
  const StageTimes times = slam.process({depth_view(room_frame(kFrames))}).stage_times;
  EXPECT_GT(std::min({times.preprocess, times.track, times.integrate, times.raycast}), 0);
}

TEST_P(Repeats, WithFloatAndCroppedAndPinnedFramesAndRaycastsInBetween) {
  Slam slam(device(), kSmallCamera, kCoarse);
  constexpr int kStride = 171;
  const auto pinned = device().allocate_pinned(sizeof(std::uint16_t) * kStride * 120);
  auto* cropped = static_cast<std::uint16_t*>(pinned.get()) + 3;
  std::vector<Pose> poses;
  for (int number = 0; number < kFrames; ++number) {
    const Depth frame = room_frame(number);
    Image<float> metres(160, 120);
    std::ranges::transform(frame, metres.begin(), [](std::uint16_t units) {
      return static_cast<float>(units) * (1 / scene::kDepthUnitsPerMetre);
    });
    for (int y = 0; y < 120; ++y) std::copy_n(&frame(0, y), 160, cropped + y * kStride);
    const DepthView depth = number % 2 == 0
                                ? DepthView(metres.view())
                                : DepthView({cropped, 160, 120, sizeof(*cropped) * kStride},
                                            scene::kDepthUnitsPerMetre);
    poses.push_back(slam.process({depth}).world_from_camera);
    static_cast<void>(slam.volume().raycast({40, 40, 50, 30, 100, 60}, turned(1, number)));
  }
  EXPECT_TRUE((Scan{poses, slam.mesh()}) == scan(device(), kCoarse));
}

TEST_P(Repeats, OnFourThreadsEachWithItsOwnObjectAndOptions) {
  const auto scan_with = [&](int variant) {
    return scan(device(), {.voxel_size = kCoarseVoxel + 0.005F * static_cast<float>(variant)},
                scene::default_camera(160 - 9 * variant, 120));
  };
  std::vector<std::future<Scan>> side_by_side(4);
  for (int variant = 0; variant < 4; ++variant) {
    side_by_side[variant] = std::async(std::launch::async, scan_with, variant);
  }
  for (const auto& running : side_by_side) running.wait();
  for (int variant = 0; variant < 4; ++variant) {
    EXPECT_TRUE(side_by_side[variant].get() == scan_with(variant)) << variant;
  }
}

using CudaInput = BackendTest;
SACCADE_TEST_ON(CudaInput, Backend::cuda);

TEST_P(CudaInput, FramesInDeviceMemoryOnTheCallersStreamGiveTheSameScan) {
  // CUDA's fixed handle for the calling thread's own stream.
  void* per_thread_stream = reinterpret_cast<void*>(0x2);
  Slam slam(Device({.backend = Backend::cuda, .cuda_stream = per_thread_stream}), kSmallCamera,
            kCoarse);
  detail::Buffer<std::uint16_t> resident(
      detail::Stream(detail::DeviceContext::of(device())->gpu()));
  std::vector<Pose> poses;
  for (int number = 0; number < kFrames; ++number) {
    const Depth frame = room_frame(number);
    resident.write({frame.data(), frame.size()});
    const auto* pixels = static_cast<const std::uint16_t*>(resident.storage()->memory.get());
    const DepthView depth({pixels, 160, 120, 0, Memory::cuda}, scene::kDepthUnitsPerMetre);
    poses.push_back(slam.process({depth}).world_from_camera);
  }
  EXPECT_TRUE((Scan{poses, slam.mesh()}) == scan(device(), kCoarse));
}

void expect_alike(const Scan& scan, const Scan& reference) {
  EXPECT_LT(metres_apart(scan.poses.back(), reference.poses.back()), 1e-4);
  EXPECT_NEAR(scan.mesh.triangles.size(), reference.mesh.triangles.size(),
              0.005 * reference.mesh.triangles.size());
}

using GpuAndCpu = BackendTest;
SACCADE_TEST_ON_GPUS(GpuAndCpu);

TEST_P(GpuAndCpu, AgreeToATenthOfAMillimetre) {
  expect_alike(scan(device(), kCoarse), scan(Device({.backend = Backend::cpu}), kCoarse));
}

TEST(InstructionSets, AllThatThisMachineHasAgreeAtWidthsThatLeaveATail) {
  const Device cpu({.backend = Backend::cpu});
  for (const Camera& camera : {scene::default_camera(157, 119), scene::default_camera(453, 341)}) {
    const Scan best = scan(cpu, kCoarse, camera);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      SCOPED_TRACE(hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      expect_alike(scan(cpu, kCoarse, camera), best);
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

}  // namespace
}  // namespace saccade::test
