// Another program, run with no shell.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "platform/file.hpp"

namespace saccade::detail {

/// Its standard input and output are joined to this object, and its standard error is kept. It has
/// a process group of its own, so a terminal's Ctrl-C leaves it to its owner.
class ChildProcess {
 public:
  /// The first argument is the program, which is looked for in PATH. Throws std::system_error.
  explicit ChildProcess(const std::vector<std::string>& arguments);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Kills the program unless finish() was called.
  ~ChildProcess();

  [[nodiscard]] std::FILE* output() const { return channel_.get(); }

  /// False if the program has stopped reading.
  [[nodiscard]] bool write(std::string_view bytes);

  struct Ending {
    bool succeeded = false;
    std::string complaints;  ///< The start of its standard error.
  };

  /// Ends the program's input and waits for it. Later calls give the same ending.
  Ending finish();

 private:
  void wait();

  File channel_;
  File complaints_;
  pid_t id_ = 0;  ///< 0 once the program has been waited for.
  bool succeeded_ = false;
};

}  // namespace saccade::detail
