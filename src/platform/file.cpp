#include "platform/file.hpp"

#include <cerrno>
#include <random>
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

void throw_write_error(const std::filesystem::path& path, std::string_view what, int error_number) {
  const std::string cause = std::generic_category().message(error_number);
  if (error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG ||
      error_number == EIO) {
    throw file_error<DeviceFailure>(path, "{}: {}", what, cause);
  }
  throw file_error(path, "{}: {}", what, cause);
}

OutputFile::OutputFile(std::filesystem::path path, std::string_view temporary_extension)
    : path_(std::move(path)),
      temporary_path_(path_.parent_path() / fmt::format(".saccade-{:08x}{}", std::random_device{}(),
                                                        temporary_extension)) {
  std::error_code ignored;
  // The rename would replace a device or a pipe, or fail late on a folder.
  if (std::filesystem::exists(path_, ignored) && !is_file(path_)) {
    throw file_error(path_, "cannot be written: something that is not a file has this name");
  }
  file_.reset(std::fopen(temporary_path_.c_str(), "wbx"));
  error_number_ = file_ ? 0 : errno;
  throw_if_failed();
}

OutputFile::~OutputFile() {
  file_.reset();
  std::error_code ignored;
  std::filesystem::remove(temporary_path_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    error_number_ = errno;
  }
  throw_if_failed();
}

void OutputFile::commit() {
  // stdio drops what it could not write, and would close the rest as if it were whole.
  throw_if_failed();
  if (std::fclose(file_.release()) != 0 ||
      std::rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    error_number_ = errno;
  }
  throw_if_failed();
}

void OutputFile::throw_if_failed() const {
  if (error_number_ != 0) {
    throw_write_error(path_, "cannot be written", error_number_);
  }
}

}  // namespace saccade::detail
