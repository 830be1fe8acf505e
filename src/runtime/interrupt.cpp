#include "runtime/interrupt.hpp"

namespace saccade::detail {
namespace {

// A check may have to wait for Python's lock, so a short search makes none.
constexpr std::chrono::milliseconds kCheckPeriod{100};

std::atomic<void (*)()> interrupt_check = nullptr;

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

bool InterruptWatch::is_interrupted() {
  if (!is_interrupted_ && relies_on_this_thread() &&
      std::chrono::steady_clock::now() - last_check_ > kCheckPeriod) {
    try {
      interrupt_check.load()();
    } catch (...) {
      cause_ = std::current_exception();
      is_interrupted_ = true;
    }
    last_check_ = std::chrono::steady_clock::now();
  }
  return is_interrupted_;
}

bool InterruptWatch::relies_on_this_thread() const {
  return interrupt_check != nullptr && std::this_thread::get_id() == caller_;
}

void InterruptWatch::rethrow() const {
  if (cause_) std::rethrow_exception(cause_);
}

}  // namespace saccade::detail
