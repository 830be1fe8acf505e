// Opening and writing files, with errors that name the file and the cause.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

#include "saccade/error.hpp"

namespace saccade::detail {

/// An exception whose message is "PATH: cause".
template <class Exception = BadFile, class... Args>
Exception file_error(const std::filesystem::path& path, fmt::format_string<Args...> cause,
                     Args&&... args) {
  return Exception(path.string() + ": " + fmt::format(cause, std::forward<Args>(args)...));
}

/// Both are false if the path cannot be examined.
bool is_file(const std::filesystem::path& path);
bool is_folder(const std::filesystem::path& path);

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

File open_for_reading(const std::filesystem::path& path);
/// The same, but refuses a pipe or a device, which has no length and cannot be opened twice.
File open_regular_file(const std::filesystem::path& path);

/// For a failure to write: DeviceFailure if the disk is full or faulty, and otherwise BadFile.
[[noreturn]] void throw_write_error(const std::filesystem::path& path, std::string_view what,
                                    int error_number);

/// A file that takes its name only when it is complete. Without commit() nothing is left behind.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, std::string_view temporary_extension = ".tmp");
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// For another program to write the file.
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_path_; }

  void write(std::string_view bytes);
  /// After a write that failed, it fails in the same way.
  void commit();

 private:
  void throw_if_failed() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_path_;
  File file_;
  int error_number_ = 0;
};

}  // namespace saccade::detail
