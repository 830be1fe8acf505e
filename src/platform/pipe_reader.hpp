// Bytes from standard input or a FIFO, which cannot be sought in and may fall silent.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace saccade::detail {

/// Each call waits for its bytes, and gives fewer only at the end.
class PipeReader {
 public:
  /// "-" is standard input. `stop_waiting`, if set, is asked while no bytes come; true is an end.
  PipeReader(const std::filesystem::path& path, std::function<bool()> stop_waiting);
  PipeReader(const PipeReader&) = delete;
  PipeReader& operator=(const PipeReader&) = delete;
  ~PipeReader();

  /// For messages.
  [[nodiscard]] const std::filesystem::path& name() const { return name_; }
  [[nodiscard]] bool was_stopped() const { return stopped_; }

  /// The next bytes, which stay to be read.
  std::string_view peek(std::size_t count);
  /// Whether all of them came.
  [[nodiscard]] bool read(void* destination, std::size_t count);
  /// Up to and including a line feed, but no more than `limit` bytes.
  std::string read_line(std::size_t limit);

 private:
  /// At least one byte, or none at the end.
  std::size_t read_some(char* destination, std::size_t most);

  std::filesystem::path name_;
  std::function<bool()> stop_waiting_;
  int descriptor_;
  bool ended_ = false;
  bool stopped_ = false;
  std::string ahead_;
};

}  // namespace saccade::detail
