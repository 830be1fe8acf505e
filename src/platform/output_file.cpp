#include "platform/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <random>
#include <set>
#include <system_error>

namespace saccade::detail {
namespace {

constexpr std::string_view kPrefix = ".saccade-";
constexpr std::size_t kDigits = 8;

thread_local OutputBatch* open_batch = nullptr;

bool is_temporary(std::string_view name) {
  return name.starts_with(kPrefix) &&
         name.substr(0, name.find_first_not_of("0123456789abcdef", kPrefix.size())).size() ==
             kPrefix.size() + kDigits;
}

/// A folder is listed once by a process, since one with a file for each frame is long.
void remove_abandoned_files(const std::filesystem::path& folder) {
  static std::mutex mutex;
  static std::set<std::filesystem::path> swept;
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(folder / ".", error);
  if (const std::lock_guard lock(mutex); !swept.insert(absolute).second) return;
  for (std::filesystem::directory_iterator entry(absolute, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    if (!is_temporary(path.filename().native()) || !is_file(path)) continue;
    const File file(std::fopen(path.c_str(), "rbe"));
    if (file && flock(fileno(file.get()), LOCK_EX | LOCK_NB) == 0) unlink(path.c_str());
  }
}

/// Returns false if another process took the file for an abandoned one before the lock was had.
bool lock(std::FILE* file) {
  struct stat status {};
  flock(fileno(file), LOCK_EX);
  return fstat(fileno(file), &status) != 0 || status.st_nlink > 0;
}

}  // namespace

void throw_write_error(const std::filesystem::path& path, std::string_view what, int error_number) {
  const std::string cause = std::generic_category().message(error_number);
  if (error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG ||
      error_number == EIO) {
    throw file_error<DeviceFailure>(path, "{}: {}", what, cause);
  }
  throw file_error(path, "{}: {}", what, cause);
}

OutputFile::OutputFile(std::filesystem::path path, std::string_view temporary_extension)
    : path_(std::move(path)) {
  struct stat earlier {};
  const bool replaces = stat(path_.c_str(), &earlier) == 0;
  // The rename would replace a device or a pipe, or fail late on a folder.
  if (replaces && !S_ISREG(earlier.st_mode)) {
    throw file_error(path_, "cannot be written: something that is not a file has this name");
  }
  remove_abandoned_files(path_.parent_path());
  do {
    temporary_path_ =
        path_.parent_path() /
        fmt::format("{}{:0{}x}{}", kPrefix, std::random_device{}(), kDigits, temporary_extension);
    lock_.reset(std::fopen(temporary_path_.c_str(), "wbxe"));
  } while (lock_ && !lock(lock_.get()));
  if (lock_) file_.reset(std::fopen(temporary_path_.c_str(), "r+be"));
  error_number_ = file_ ? 0 : errno;
  if (lock_ && !file_) unlink(temporary_path_.c_str());
  throw_if_failed();
  // A private file stays private while it is written, which another program may have to do.
  if (replaces) fchmod(fileno(lock_.get()), (earlier.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
}

OutputFile::~OutputFile() {
  if (lock_) unlink(temporary_path_.c_str());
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
  if (std::fclose(file_.release()) != 0) error_number_ = errno;
  throw_if_failed();
  if (open_batch != nullptr) {
    open_batch->files_.push_back(std::move(*this));
  } else {
    take_name();
  }
}

void OutputFile::take_name() {
  if (struct stat earlier{}; stat(path_.c_str(), &earlier) == 0)
    fchmod(fileno(lock_.get()), earlier.st_mode & ACCESSPERMS);
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) error_number_ = errno;
  throw_if_failed();
  lock_.reset();
}

void OutputFile::throw_if_failed() const {
  if (error_number_ != 0) {
    throw_write_error(path_, "cannot be written", error_number_);
  }
}

OutputBatch::OutputBatch() : outer_(std::exchange(open_batch, this)) {}

OutputBatch::~OutputBatch() { open_batch = outer_; }

void OutputBatch::commit() {
  for (OutputFile& file : std::exchange(files_, {})) file.take_name();
}

}  // namespace saccade::detail
