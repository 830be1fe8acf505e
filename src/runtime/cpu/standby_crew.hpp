// Keeps oneTBB's workers at hand between a job's loops. A frame is dozens of loops of 20 to 300
// microseconds, and on 16 threads each tbb::parallel_for spends about 15 in finding its workers.
#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <exception>
#include <functional>
#include <vector>

namespace saccade::detail {

/// Each helper is a task of oneTBB's that spins between loops, and leaves when none comes. Loops
/// that nest, or run side by side, are left to oneTBB, and the helpers then leave to serve them.
class StandbyCrew {
 public:
  /// Every parallel loop in the process holds one while it runs.
  class Turn {
   public:
    Turn() : is_alone_(loops++ == 0) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { --loops; }
    [[nodiscard]] bool is_alone() const { return is_alone_; }

   private:
    bool is_alone_;
  };

  /// The arena must outlive this. `threads` counts the caller.
  StandbyCrew(tbb::task_arena& arena, int threads) : arena_(arena), seats_(threads) {}
  StandbyCrew(const StandbyCrew&) = delete;
  StandbyCrew& operator=(const StandbyCrew&) = delete;
  ~StandbyCrew() { dismiss(); }

  /// Calls `task` for each index below `count`. The caller's Turn must be alone. It never
  /// waits for a helper to arrive.
  void run(int count, const std::function<void(int)>& task);

 private:
  // Processors fetch cache lines in pairs.
  static constexpr int kApart = 128;

  /// A thread starts on its own range of the loop, which is then where its last one left its data.
  struct alignas(kApart) Seat {
    std::atomic<int> next = 0;
    int end = 0;
    std::atomic<bool> is_taken = false;
  };

  void hire();
  void serve(int seat);
  void work(int seat);
  void dismiss();

  alignas(kApart) static inline std::atomic<int> loops = 0;

  tbb::task_arena& arena_;
  tbb::task_group helpers_;
  std::vector<Seat> seats_;

  /// It is odd while helpers may join a loop. The members below it describe that loop.
  alignas(kApart) std::atomic<unsigned> epoch_ = 0;
  const std::function<void(int)>* task_ = nullptr;
  int ranges_ = 0;
  std::atomic<bool> is_dismissed_ = false;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;

  alignas(kApart) std::atomic<int> working_ = 0;
};

}  // namespace saccade::detail
