#include "common/process.hpp"

#include <atomic>
#include <csignal>

#include "platform/gpu_makers.hpp"
#include "platform/system.hpp"

namespace saccade::cli {
namespace {

std::atomic<int> received_signal = 0;
static_assert(std::atomic<int>::is_always_lock_free);

void note_signal(int number) { received_signal = number; }

}  // namespace

void defer_interrupts() {
  static_cast<void>(std::signal(SIGINT, note_signal));
  static_cast<void>(std::signal(SIGTERM, note_signal));
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {  // Under nohup it stays ignored.
    static_cast<void>(std::signal(SIGHUP, note_signal));
  }
}

std::optional<Failure> pending_interrupt() {
  const int number = received_signal;
  if (number == 0) {
    return std::nullopt;
  }
  return Failure{kExitSignalBase + number, "interrupted"};
}

bool has_gpu() {
  const detail::GpuMakers makers = detail::find_gpu_makers();
  return makers.nvidia || makers.amd || makers.intel || makers.arm;
}

void ask_for_one_cuda_queue() {
  detail::set_default_environment("CUDA_DEVICE_MAX_CONNECTIONS", "1");
}

}  // namespace saccade::cli
