#include "process.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "runtime/interrupt.hpp"
#include "saccade/error.hpp"

namespace saccade::python {
namespace {

constexpr std::string_view kUseSpawn = "multiprocessing's \"spawn\" start method";

// How many forks lie between this process and the one that loaded the module.
int forks = 0;

// The value of `forks` in the process that first used each, or -1.
std::atomic<int> threads_started_in = -1;
std::atomic<int> drivers_loaded_in = -1;

std::atomic<bool> exiting = false;
thread_local bool runs_the_exit = false;
int visits = 0;  // Guarded by the GIL.
thread_local int own_visits = 0;

/// Claims something for this process, unless an ancestor has used it.
bool claim(std::atomic<int>& used_in) {
  int user = -1;
  return used_in.compare_exchange_strong(user, forks) || user == forks;
}

void wait_for_visits() {
  exiting = true;
  runs_the_exit = true;
  while (visits > own_visits) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::gil_scoped_release release;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

DeviceOptions usable_here(DeviceOptions options) {
  if (options.backend != Backend::cpu && !claim(drivers_loaded_in)) {
    if (options.backend != Backend::automatic) {
      throw DeviceFailure(fmt::format(
          "the {} back end cannot run in a fork of a process that has loaded GPU drivers; use {}",
          to_string(options.backend), kUseSpawn));
    }
    options.backend = Backend::cpu;
  }
  options.threads = usable_threads(options.threads);
  return options;
}

}  // namespace

void watch_process() {
  pthread_atfork(nullptr, nullptr, [] {
    ++forks;
    visits = own_visits;
  });
  detail::set_interrupt_check([] {
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(wait_for_visits));
}

bool is_exiting() { return exiting; }

int usable_threads(int wanted) { return !claim(threads_started_in) && wanted >= 0 ? 1 : wanted; }

bool should_stop() {
  const nb::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return exiting;
}

Visit::Visit() {
  if (exiting && !runs_the_exit) {
    PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
  }
  ++visits;
  ++own_visits;
}

Visit::~Visit() {
  --visits;
  --own_visits;
}

Held::Held(std::shared_ptr<void> object) : object_(std::move(object)), forks_(forks) {}

Held::~Held() {
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new,*NewDeleteLeaks): leaked on purpose.
  if (is_inherited()) new std::shared_ptr<void>(std::move(object_));
}

bool Held::is_inherited() const { return forks_ != forks; }

void refuse_inherited(std::string_view what) {
  throw DeviceFailure(fmt::format(
      "this {} was made before the process forked; make another here, or use {}", what, kUseSpawn));
}

OpenDevice::OpenDevice(const DeviceOptions& wanted)
    : Device(usable_here(wanted)), options(wanted) {}

std::vector<DeviceInfo> list_usable_devices() {
  if (claim(drivers_loaded_in)) return list_devices();
  return {{Backend::cpu, 0, OpenDevice({.backend = Backend::cpu}).name(), true, ""}};
}

}  // namespace saccade::python
