// Every parser, with sound files to start from. Whatever the bytes, it must return or throw Error.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace saccade::test {

struct FuzzTarget {
  std::filesystem::path file;  ///< Where each input is put.
  std::vector<std::string> seeds;
  std::function<void(const std::filesystem::path& file)> read;
  /// Runs on each input first, such as to put checksums right so that what they guard is reached.
  std::function<void(std::string& bytes)> mend;

  /// Whether the bytes were accepted. It catches Error and nothing else.
  [[nodiscard]] bool accepts(std::string bytes) const;
};

struct FuzzRecipe {
  std::string_view name;
  /// Takes an empty folder, and writes there any files that the input goes with.
  FuzzTarget (*make)(const std::filesystem::path& folder);
};

std::span<const FuzzRecipe> fuzz_recipes();

void write_bytes(const std::filesystem::path& path, std::string_view bytes);

}  // namespace saccade::test
