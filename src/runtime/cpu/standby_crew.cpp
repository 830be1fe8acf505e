#include "runtime/cpu/standby_crew.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace saccade::detail {
namespace {

using Clock = std::chrono::steady_clock;

// It outlasts the serial steps between a frame's loops, and is about what oneTBB itself spins for.
constexpr std::chrono::microseconds kPatience{200};
// A helper then goes back to oneTBB, which may have other work in the process for it.
constexpr std::chrono::milliseconds kTenure{20};

/// Returns false if that took too long.
template <class Condition>
bool spin_until(const Condition& is_met) {
  constexpr int kPausesBetweenYields = 64;
  for (const auto start = Clock::now(); Clock::now() - start < kPatience;
       std::this_thread::yield()) {
    for (int pause = 0; pause < kPausesBetweenYields; ++pause) {
      if (is_met()) return true;
      hwy::Pause();
    }
  }
  return false;
}

}  // namespace

void StandbyCrew::run(int count, const std::function<void(int)>& task) {
  task_ = &task;
  ranges_ = std::min(count, static_cast<int>(seats_.size()));
  for (int range = 0; range < ranges_; ++range) {
    seats_[range].next.store(static_cast<int>(std::int64_t{count} * range / ranges_),
                             std::memory_order_relaxed);
    seats_[range].end = static_cast<int>(std::int64_t{count} * (range + 1) / ranges_);
  }
  ++epoch_;
  work(0);
  ++epoch_;
  // While it waits in oneTBB for a long task, this thread can sleep, or help with that task's
  // loops.
  if (!spin_until([&] { return working_ == 0; })) dismiss();
  if (has_failed_) {
    has_failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void StandbyCrew::hire() {
  if (std::all_of(&seats_[1], seats_.data() + ranges_,
                  [](const Seat& seat) { return seat.is_taken.load(); }))
    return;
  arena_.execute([&] {
    for (int seat = 1; seat < ranges_; ++seat) {
      if (!seats_[seat].is_taken.exchange(true)) helpers_.run([this, seat] { serve(seat); });
    }
  });
}

void StandbyCrew::serve(int seat) {
  unsigned served = 0;
  unsigned epoch = 0;
  const auto has_new_loop = [&] {
    epoch = epoch_;
    return epoch % 2 == 1 && epoch != served;
  };
  for (const auto start = Clock::now();;) {
    if (Clock::now() - start < kTenure)
      spin_until([&] { return has_new_loop() || is_dismissed_ || loops > 1; });
    if (!has_new_loop()) {
      seats_[seat].is_taken = false;
      // A loop that began just now may have found the seat taken, and would then lack a thread.
      if (!has_new_loop() || seats_[seat].is_taken.exchange(true)) return;
    }
    // The caller closes a loop before it counts who is at work, so one of the two sees the other.
    ++working_;
    if (epoch_ == epoch) work(seat);
    --working_;
    served = epoch;
  }
}

void StandbyCrew::work(int seat) {
  try {
    if (seat == 0) hire();
    for (int step = 0; step < ranges_; ++step) {
      Seat& range = seats_[(seat + step) % ranges_];
      while (range.next.load(std::memory_order_relaxed) < range.end && !has_failed_) {
        if (const int index = range.next++; index < range.end) (*task_)(index);
      }
    }
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
  }
}

void StandbyCrew::dismiss() {
  // A pool that has run no loop must not start oneTBB.
  if (ranges_ == 0) return;
  is_dismissed_ = true;
  arena_.execute([&] { helpers_.wait(); });
  is_dismissed_ = false;
}

}  // namespace saccade::detail
