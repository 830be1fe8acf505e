#include "platform/file.hpp"

#include <cerrno>
#include <new>
#include <system_error>

namespace saccade::detail {

bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

File open_for_reading(const std::filesystem::path& path) {
  if (is_folder(path)) {
    throw file_error(path, "this is a folder, not a file");
  }
  File file(std::fopen(path.c_str(), "rb"));
  if (!file) {
    throw file_error(path, "cannot be read: {}", std::generic_category().message(errno));
  }
  return file;
}

File open_regular_file(const std::filesystem::path& path) {
  File file = open_for_reading(path);
  if (!is_file(path)) {
    throw file_error(path, "this cannot be read from a pipe or a device; save it to a file");
  }
  return file;
}

File open_bytes(std::string_view bytes) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the mode forbids writing.
  File file(fmemopen(const_cast<char*>(bytes.data()), bytes.size(), "rb"));
  if (!file) throw std::bad_alloc();
  return file;
}

}  // namespace saccade::detail
