// Finds the real recordings and photographs, which are not in the repository.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace saccade::test {

inline std::filesystem::path real_data(const std::filesystem::path& name) {
  const char* given = std::getenv("SACCADE_DATA");
  return (given != nullptr ? given : SACCADE_DEFAULT_DATA) / name;
}

}  // namespace saccade::test

/// Skips the test if `path` is absent, or fails it if $SACCADE_REQUIRE_DATA is set.
#define SACCADE_NEED_DATA(path)                                                           \
  if (!exists(path)) {                                                                    \
    if (std::getenv("SACCADE_REQUIRE_DATA") != nullptr) FAIL() << (path) << " is absent"; \
    GTEST_SKIP() << (path) << " is absent; set SACCADE_DATA";                             \
  }
