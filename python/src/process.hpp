// What keeps calls safe across a fork and at the interpreter's exit.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string_view>

#include "saccade/device.hpp"

namespace nb = nanobind;

namespace saccade::python {

/// Installs the handlers for fork and exit.
void watch_process();

/// Whether the interpreter has begun to exit. It needs no GIL.
bool is_exiting();

/// `wanted`, but 1 in the fork of a process that has used a thread pool, where none works.
int usable_threads(int wanted);

/// A callback for long work without the GIL. It throws on Ctrl-C, and is true once the interpreter
/// has begun to exit.
bool should_stop();

/// Marks a stay in C++, for which the interpreter's exit waits: Python ends a daemon thread by
/// unwinding it, which C++ frames do not survive. Once the exit has begun, other threads get
/// SystemExit here, which ends them quietly.
class Visit {
 public:
  Visit();
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();
};

/// A C++ object, and the process that made it. A forked child has none of the threads and GPU
/// contexts that the object relies on, so there it is never destroyed.
class Held {
 public:
  explicit Held(std::shared_ptr<void> object);
  Held(const Held&) = default;
  Held& operator=(const Held&) = delete;
  ~Held();

  [[nodiscard]] const std::shared_ptr<void>& object() const { return object_; }
  /// Whether an ancestor of this process made it.
  [[nodiscard]] bool is_inherited() const;

 private:
  std::shared_ptr<void> object_;
  int forks_;
};

/// `what` is the class of an object that is inherited.
[[noreturn]] void refuse_inherited(std::string_view what);

/// A Device that remembers what it was asked for.
struct OpenDevice : Device {
  /// In the fork of a process that has used them, neither drivers nor thread pools work. There
  /// the only device is the CPU, on one thread.
  explicit OpenDevice(const DeviceOptions& wanted);

  DeviceOptions options;
};

/// list_devices(), with the same care.
std::vector<DeviceInfo> list_usable_devices();

}  // namespace saccade::python
