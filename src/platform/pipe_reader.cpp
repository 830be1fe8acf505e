#include "platform/pipe_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr int kPatienceMilliseconds = 100;
/// Linux's limit for an ordinary user. It holds a VGA frame, so the writer works on the next one
/// while this one is tracked.
constexpr int kPipeBytes = 1 << 20;

}  // namespace

PipeReader::PipeReader(const std::filesystem::path& path, std::function<bool()> stop_waiting)
    : name_(path == "-" ? "standard input" : path),
      stop_waiting_(std::move(stop_waiting)),
      // A FIFO would block here until it has a writer; poll() waits for that instead.
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw file_error(name_, "cannot be read: {}", std::generic_category().message(errno));
  }
  if (isatty(descriptor_) != 0) {
    close(descriptor_);
    throw file_error(name_, "this is a terminal; pipe a capture program's frames into it");
  }
#ifdef F_SETPIPE_SZ
  fcntl(descriptor_, F_SETPIPE_SZ, kPipeBytes);  // A refusal only costs speed.
#endif
}

PipeReader::~PipeReader() { close(descriptor_); }

std::string_view PipeReader::peek(std::size_t count) {
  std::size_t filled = ahead_.size();
  ahead_.resize(std::max(filled, count));
  while (filled < count && !ended_) {
    filled += read_some(&ahead_[filled], count - filled);
  }
  ahead_.resize(filled);
  return std::string_view(ahead_).substr(0, count);
}

bool PipeReader::read(void* destination, std::size_t count) {
  char* const bytes = static_cast<char*>(destination);
  std::size_t filled = ahead_.copy(bytes, count);
  ahead_.erase(0, filled);
  while (filled < count && !ended_) {
    filled += read_some(bytes + filled, count - filled);
  }
  return filled == count;
}

std::string PipeReader::read_line(std::size_t limit) {
  std::size_t end = 0;
  while ((end = ahead_.find('\n')) == std::string::npos && ahead_.size() < limit && !ended_) {
    std::string more(limit, '\0');
    ahead_.append(more, 0, read_some(more.data(), limit));
  }
  std::string line = ahead_.substr(0, end < limit ? end + 1 : limit);
  ahead_.erase(0, line.size());
  return line;
}

std::size_t PipeReader::read_some(char* destination, std::size_t most) {
  while (!ended_) {
    pollfd request{.fd = descriptor_, .events = POLLIN};
    if (poll(&request, 1, kPatienceMilliseconds) <= 0) {
      ended_ = stopped_ = stop_waiting_ && stop_waiting_();
      continue;
    }
    const ssize_t count = ::read(descriptor_, destination, most);
    if (count > 0) {
      return count;
    }
    ended_ = count == 0 || (errno != EINTR && errno != EAGAIN);
    if (ended_ && count < 0) {
      throw file_error(name_, "cannot be read: {}", std::generic_category().message(errno));
    }
  }
  return 0;
}

}  // namespace saccade::detail
