#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <thread>

#include "platform/gpu_makers.hpp"
#include "runtime/device_choice.hpp"
#include "saccade/error.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::detail {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<GpuCandidate> no_driver() { throw DeviceFailure("no driver here"); }

std::vector<GpuCandidate> gpu_without_code() {
  const auto open = [](const DeviceOptions&) -> std::shared_ptr<Gpu> {
    throw DeviceFailure("no code for it");
  };
  return {{.name = "old GPU", .open = open}};
}

GpuApi working(Backend backend, bool is_gpu) {
  const GpuCandidate candidate{
      .name = "working", .is_gpu = is_gpu, .open = [](const DeviceOptions&) { return nullptr; }};
  return {backend, [candidate] { return std::vector{candidate}; }};
}

TEST(DeviceChoice, AutoTakesTheFirstGpuThatWorks) {
  const GpuApi opencl_gpu = working(Backend::opencl, true);
  const std::array both{working(Backend::cuda, true), opencl_gpu};
  const std::array second{GpuApi{Backend::cuda, gpu_without_code}, opencl_gpu};
  EXPECT_EQ(open_device({}, both)->backend(), Backend::cuda);
  EXPECT_EQ(open_device({}, second)->backend(), Backend::opencl);
}

TEST(DeviceChoice, AutoGoesOnToTheCpuAndSaysWhy) {
  const std::array apis{GpuApi{Backend::cuda, no_driver}, GpuApi{Backend::cuda, gpu_without_code},
                        working(Backend::opencl, false)};
  EXPECT_EQ(open_device({}, apis)->backend(), Backend::cpu);

  const std::vector<DeviceInfo> devices = describe_devices(apis);
  ASSERT_EQ(devices.size(), 4);
  EXPECT_EQ(devices[0].note, "no driver here");
  EXPECT_EQ(devices[1].note, "no code for it");
  EXPECT_FALSE(devices[1].usable);
  EXPECT_THAT(devices[2].note, HasSubstr("not a GPU"));
  EXPECT_TRUE(devices[2].usable);
  EXPECT_EQ(devices[3].note, "");
}

TEST(DeviceChoice, AutoNamesOnlyAGpuThatItPassesOver) {
  const auto passed_over = [](std::vector<GpuApi> apis) {
    return open_device({}, apis)->passed_over();
  };
  const auto cure = [] { return "install it"; };
  EXPECT_EQ(passed_over({{Backend::cuda, no_driver}, working(Backend::opencl, false)}), "");
  EXPECT_EQ(passed_over({{Backend::cuda, no_driver, cure}}),
            "a GPU is not used with cuda: no driver here; install it");
  EXPECT_EQ(passed_over({{Backend::cuda, gpu_without_code}, working(Backend::opencl, true)}),
            "old GPU is not used with cuda: no code for it");
}

TEST(GpuMakers, AreToldByTheirDeviceFiles) {
  const test::ScratchFolder root;
  EXPECT_FALSE(find_gpu_makers(root.root()).nvidia);
  root.write("dev/nvhost-gpu", "");
  root.write("dev/dri/renderD128", "");
  root.write("sys/class/drm/renderD128/device/vendor", "0x1002\n");
  root.write("sys/class/drm/renderD129/device/vendor", "0x8086\n");
  const auto [nvidia, amd, intel, arm] = find_gpu_makers(root.root());
  EXPECT_TRUE(nvidia && amd);
  EXPECT_FALSE(intel || arm);
}

TEST(DeviceChoice, ANamedBackEndRunsOrFailsByName) {
  const std::array apis{GpuApi{Backend::cuda, no_driver}, working(Backend::opencl, false)};
  EXPECT_THAT([&] { open_device({.backend = Backend::cuda}, apis); },
              ThrowsMessage<DeviceFailure>(AllOf(HasSubstr("cuda"), HasSubstr("no driver here"))));
  EXPECT_EQ(open_device({.backend = Backend::opencl}, apis)->backend(), Backend::opencl);
  for (const Backend backend : {Backend::opencl, Backend::cpu, Backend::automatic}) {
    EXPECT_THAT([&] { open_device({.backend = backend, .index = 1}, apis); },
                ThrowsMessage<DeviceFailure>(HasSubstr("no device 1")));
  }
}

TEST(DeviceChoice, TheCpuTouchesNoDriver) {
  bool touched = false;
  const std::array apis{GpuApi{Backend::cuda, [&] {
                                 touched = true;
                                 return no_driver();
                               }}};
  EXPECT_EQ(open_device({.backend = Backend::cpu}, apis)->backend(), Backend::cpu);
  EXPECT_FALSE(touched);
}

TEST(Devices, RefuseOptionsOutOfRange) {
  EXPECT_THROW(Device({.index = -1}), InvalidArgument);
  EXPECT_THROW(Device({.threads = -1}), InvalidArgument);
  EXPECT_THROW(Device({.threads = 100000}), InvalidArgument);
}

TEST(Devices, AutoIsTheFirstListedGpuOrElseTheCpu) {
  const std::vector<DeviceInfo> devices = list_devices();
  const auto first = std::ranges::find_if(devices, [](const DeviceInfo& info) {
    return info.usable && !info.note.starts_with("not a GPU");
  });
  ASSERT_NE(first, devices.end());
  EXPECT_EQ(Device().name(), first->name);
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {0, 1, 3}) {
    std::vector<std::atomic<int>> runs(1000);
    ThreadPool(threads).for_each(1000, [&](int index) { ++runs[index]; });
    EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), 1000);
  }
}

TEST(ThreadPool, LoopsRunWholeInAnyMixOfCallersPausesNestingAndFailures) {
  ThreadPool shared(0);
  const auto call = [&](unsigned seed) {
    ThreadPool own(0);
    std::mt19937 random(seed);
    for (int round = 0; round < 1500; ++round) {
      ThreadPool& pool = random() % 8 == 0 ? own : shared;
      const int count = static_cast<int>(random() % 40);
      const int inner = random() % 16 == 0 ? 3 : 1;
      std::vector<int> runs(count * inner);
      pool.for_each(count, [&](int outer) {
        pool.for_each(inner, [&](int index) { ++runs[outer * inner + index]; });
      });
      EXPECT_EQ(std::ranges::count(runs, 1), count * inner);
      if (random() % 32 == 0) {
        EXPECT_THROW(pool.for_each(9, [](int) { throw DeviceFailure("no memory"); }),
                     DeviceFailure);
      }
      // Helpers give up at about these times.
      if (random() % 16 == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 300));
    }
  };
  call(1);
  const std::jthread other(call, 2);
  call(3);
}

TEST(ThreadPool, ALoopThatReturnsHasRunWholeThoughAnOuterTaskHasThrown) {
  ThreadPool pool(2);
  if (pool.threads() < 2) GTEST_SKIP() << "this needs two cores";
  std::atomic<bool> has_started = false;
  std::atomic<int> runs = 0;
  const auto task = [&](int index) {
    if (index == 0) {
      while (!has_started) std::this_thread::yield();
      throw DeviceFailure("no memory");
    }
    has_started = true;
    pool.for_each(100, [&](int /*index*/) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      ++runs;
    });
  };
  EXPECT_THROW(pool.for_each(2, task), DeviceFailure);
  EXPECT_EQ(runs, 100);
}

}  // namespace
}  // namespace saccade::detail
