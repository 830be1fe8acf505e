// A fixture for tests that read and write files.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

#include "saccade/error.hpp"
#include "saccade/io.hpp"

namespace saccade::test {

/// Its name has spaces and Hebrew letters, so every test that uses it covers such paths.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directories(root_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// The folders on the way to it are made.
  [[nodiscard]] std::filesystem::path path(std::string_view name) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    return root_ / name;
  }

  void write(std::string_view name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  void write_depth(std::string_view name, std::uint16_t value, int width = 8,
                   int height = 6) const {
    write_png(path(name), Image<std::uint16_t>(width, height, value).view());
  }

  [[nodiscard]] std::string read(std::string_view name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::filesystem::path root_ = std::filesystem::path(testing::TempDir()) /
                                ("saccade חדר עבודה " + std::to_string(std::random_device{}()));
};

/// The message of the `Exception` that `action` throws.
template <class Exception = BadFile, class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace saccade::test
