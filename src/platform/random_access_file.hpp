// A file that many threads read at once, each at its own place.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "platform/file.hpp"

namespace saccade::detail {

class RandomAccessFile {
 public:
  /// Errors call it `name`, which differs from the path if this is a temporary copy.
  RandomAccessFile(const std::filesystem::path& path, std::filesystem::path name);

  [[nodiscard]] const std::filesystem::path& name() const { return name_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Fills `bytes`, or throws.
  void read(std::uint64_t offset, std::span<char> bytes) const;
  /// Has the system start to read those bytes, so that many seeks are in flight at once.
  void prefetch(std::uint64_t offset, std::size_t bytes) const;

 private:
  std::filesystem::path name_;
  File file_;
  std::uint64_t size_;
};

}  // namespace saccade::detail
