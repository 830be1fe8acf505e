// Runs a test suite once on each back end.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "saccade/device.hpp"
#include "saccade/error.hpp"

namespace saccade::test {

/// A back end that the machine lacks is skipped, unless $SACCADE_REQUIRE_BACKENDS lists it.
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    try {
      device_ = std::make_unique<Device>(DeviceOptions{.backend = GetParam()});
    } catch (const DeviceFailure& failure) {
      const char* required = std::getenv("SACCADE_REQUIRE_BACKENDS");
      const std::string_view list = required != nullptr ? required : "";
      if (list.find(to_string(GetParam())) != std::string_view::npos) FAIL() << failure.what();
      GTEST_SKIP() << failure.what();
    }
  }

  [[nodiscard]] const Device& device() const { return *device_; }

 private:
  std::unique_ptr<Device> device_;
};

inline std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return std::string(to_string(info.param));
}

}  // namespace saccade::test

#define SACCADE_TEST_ON(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), ::saccade::test::backend_name)
#define SACCADE_TEST_ON_GPUS(suite) SACCADE_TEST_ON(suite, Backend::cuda, Backend::opencl)
#define SACCADE_TEST_ON_ALL(suite) \
  SACCADE_TEST_ON(suite, Backend::cuda, Backend::opencl, Backend::cpu)
