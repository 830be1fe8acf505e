// Lets a host language end a long search, as Python must on Ctrl-C.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

namespace saccade::detail {

/// Sets the function that long searches ask, on their callers' threads. It ends one by throwing.
void set_interrupt_check(void (*check)());

/// One search's view of that function. Make it on the caller's thread.
class InterruptWatch {
 public:
  /// Whether to give up. Any thread may ask, as often as it likes.
  bool is_interrupted();
  /// Whether this thread is the one that can find out, and so must keep asking.
  [[nodiscard]] bool relies_on_this_thread() const;
  /// Throws what ended the search, if anything did.
  void rethrow() const;

 private:
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
  std::exception_ptr cause_;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace saccade::detail
