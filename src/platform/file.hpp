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

/// Reads bytes that are in memory, and must stay there, as if they were a file.
File open_bytes(std::string_view bytes);

}  // namespace saccade::detail
