// What a frame and an object cost in allocations, submissions and memory.

#include <cstdlib>
#include <new>

#include "runtime/device_context.hpp"
#include "support/backends.hpp"
#include "support/lives.hpp"
#include "support/rgbd.hpp"

namespace {
thread_local long allocations_on_this_thread = 0;
}

// Not inlined, or the compiler sees free() meet a pointer from new.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations_on_this_thread;
  if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace saccade::test {
namespace {

using Resources = BackendTest;
SACCADE_TEST_ON_ALL(Resources);

TEST_P(Resources, ASteadyFrameIsOneWaitAndNoAllocation) {
  Slam slam(device(), kSmallCamera, {.voxel_size = kCoarseVoxel});
  scan_room(slam, 0, 3);
  const Depth frame = room_frame(3);
  const detail::GpuCounters none;
  const auto& gpu = detail::DeviceContext::of(device())->gpu();
  const detail::GpuCounters& counters = gpu ? gpu->counters() : none;
  const long device_allocations = counters.allocations;
  const long submissions = counters.submissions;
  const long waits = counters.waits;
  const long host_allocations = allocations_on_this_thread;

  EXPECT_TRUE(slam.process({depth_view(frame)}).fused);

  // OpenCL drivers allocate for each command, and have no way to submit several at once.
  const bool is_opencl = GetParam() == Backend::opencl;
  EXPECT_TRUE(is_opencl || allocations_on_this_thread == host_allocations);
  EXPECT_LE(counters.submissions - submissions, is_opencl ? 40 : 1);
  EXPECT_EQ(counters.waits - waits, gpu ? 1 : 0);
  EXPECT_EQ(counters.allocations, device_allocations);
}

TEST_P(Resources, TenThousandShortLivesLeaveNothingBehind) {
  const Camera camera = scene::default_camera(16, 12);
  const Depth black(16, 12);
  expect_lives_leave_nothing(device(), [&] {
    Slam slam(device(), camera, {.voxel_size = 0.1F});
    ASSERT_EQ(slam.process({depth_view(black)}).status, TrackingStatus::lost);
  });
}

}  // namespace
}  // namespace saccade::test
