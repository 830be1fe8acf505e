#include "platform/random_access_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace saccade::detail {

RandomAccessFile::RandomAccessFile(const std::filesystem::path& path, std::filesystem::path name)
    : name_(std::move(name)),
      file_(open_regular_file(path)),
      size_(lseek(fileno(file_.get()), 0, SEEK_END)) {}

void RandomAccessFile::read(std::uint64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count == 0) throw file_error(name_, "the file ends early, after {} bytes", offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      throw file_error<DeviceFailure>(name_, "reading failed at byte {}: {}", offset,
                                      std::generic_category().message(errno));
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void RandomAccessFile::prefetch(std::uint64_t offset, std::size_t bytes) const {
  posix_fadvise(fileno(file_.get()), static_cast<off_t>(offset), static_cast<off_t>(bytes),
                POSIX_FADV_WILLNEED);
}

}  // namespace saccade::detail
