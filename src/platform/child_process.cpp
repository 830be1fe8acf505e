#include "platform/child_process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

namespace saccade::detail {
namespace {

constexpr std::size_t kKeptComplaintBytes = 4096;

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& arguments)
    : complaints_(std::tmpfile()) {
  // A pair of sockets is a pipe that can be written to without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  if (!complaints_ || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  channel_.reset(fdopen(ends[0], "rb"));
  const File childs_end(fdopen(ends[1], "rb"));

  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    words.push_back(const_cast<char*>(argument.c_str()));
  }
  words.push_back(nullptr);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, fileno(complaints_.get()), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&streams, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id_, words[0], &streams, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) {
    throw std::system_error(error, std::generic_category());
  }
}

ChildProcess::~ChildProcess() {
  if (id_ != 0) {
    kill(id_, SIGKILL);
    wait();
  }
}

bool ChildProcess::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(fileno(channel_.get()), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

ChildProcess::Ending ChildProcess::finish() {
  shutdown(fileno(channel_.get()), SHUT_RDWR);
  if (id_ != 0) {
    wait();
  }
  Ending ending{succeeded_, std::string(kKeptComplaintBytes, '\0')};
  static_cast<void>(std::fseek(complaints_.get(), 0, SEEK_SET));
  ending.complaints.resize(
      std::fread(ending.complaints.data(), 1, kKeptComplaintBytes, complaints_.get()));
  return ending;
}

void ChildProcess::wait() {
  const pid_t id = std::exchange(id_, 0);
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  succeeded_ = WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace saccade::detail
