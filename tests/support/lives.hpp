// Checks that making, using and destroying an object gives back all of its memory.
#pragma once

#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "runtime/device_context.hpp"

namespace saccade::test {

inline void expect_lives_leave_nothing(const Device& device, const std::function<void()>& life) {
  const auto& gpu = detail::DeviceContext::of(device)->gpu();
  const auto device_bytes = [&] { return gpu ? gpu->counters().live_bytes.load() : 0; };
  const long device_before = device_bytes();
  for (int round = 0; round < 20; ++round) life();
  // A leak shows in every part, while a driver's own threads grow the heap now and then.
  constexpr int kParts = 4;
  auto least_growth = std::numeric_limits<std::ptrdiff_t>::max();
  for (int part = 0; part < kParts; ++part) {
    const auto heap_before = static_cast<std::ptrdiff_t>(mallinfo2().uordblks);
    // A GPU driver takes milliseconds over each life, and the counter shows even one byte.
    for (int round = 0; round < (gpu ? 200 : 10000) / kParts; ++round) life();
    least_growth = std::min<std::ptrdiff_t>(least_growth, mallinfo2().uordblks - heap_before);
  }
  EXPECT_LT(least_growth, (64 << 10) / kParts);
  EXPECT_EQ(device_bytes(), device_before);
}

}  // namespace saccade::test
