// Compiled OpenCL programs on disk, because building one takes from a second to a minute.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace saccade::detail {

/// It never fails a job: an entry that is damaged or cannot be written just costs a build.
class ProgramCache {
 public:
  /// $SACCADE_CACHE_DIR, else saccade/ in the user's cache folder.
  static std::filesystem::path default_folder();

  explicit ProgramCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// `key` is everything that the binary depends on: source, options, device and driver.
  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

  /// Why nothing can be stored; empty if it can.
  [[nodiscard]] std::string problem() const;

 private:
  [[nodiscard]] std::filesystem::path entry(std::string_view key) const;

  std::filesystem::path folder_;
};

}  // namespace saccade::detail
