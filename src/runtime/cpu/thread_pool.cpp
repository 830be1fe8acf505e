#include "runtime/cpu/thread_pool.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <exception>

#include "runtime/cpu/standby_crew.hpp"

#ifdef SACCADE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace saccade::detail {
namespace {

int usable_threads(int wanted) {
  if (wanted == 1) return 1;
  const int cores = tbb::this_task_arena::max_concurrency();
  return wanted == 0 ? cores : std::min(wanted, cores);
}

/// Tells ThreadSanitizer, which cannot see into oneTBB, that each release() happens before a later
/// acquire().
class HappensBefore {
 public:
#ifdef SACCADE_THREAD_SANITIZER
  void release() { __tsan_release(this); }
  void acquire() { __tsan_acquire(this); }
#else
  void release() {}
  void acquire() {}
#endif
};

}  // namespace

struct ThreadPool::Arena : tbb::task_arena {
  explicit Arena(int threads) : tbb::task_arena(threads), crew(*this, threads) {}

  StandbyCrew crew;
};

ThreadPool::ThreadPool(int threads)
    : threads_(usable_threads(threads)), arena_(std::make_unique<Arena>(threads_)) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run_beside(const std::function<void()>& own, const std::function<void()>& side) {
  if (threads_ == 1) {
    side();
    own();
    return;
  }
  // Two things run at once, so any helpers must leave the side a worker.
  const std::array<StandbyCrew::Turn, 2> turns;
  HappensBefore fork;
  HappensBefore join;
  tbb::task_group group;
  fork.release();
  arena_->execute([&] {
    group.run([&] {
      fork.acquire();
      side();
      join.release();
    });
  });
  std::exception_ptr failure;
  try {
    own();
  } catch (...) {
    failure = std::current_exception();
  }
  arena_->execute([&] { group.wait(); });
  join.acquire();
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::run(int count, void (*call)(const void*, int), const void* task) {
  if (threads_ == 1 || count <= 1) {
    for (int index = 0; index < count; ++index) call(task, index);
    return;
  }
  HappensBefore fork;
  HappensBefore join;
  fork.release();
  const auto body = [&](int index) {
    fork.acquire();
    call(task, index);
    join.release();
  };
  if (const StandbyCrew::Turn turn; turn.is_alone()) {
    arena_->crew.run(count, std::cref(body));
  } else {
    arena_->execute([&] {
      // Otherwise an exception in an outer loop's other task would cut this loop short, unseen.
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(0, count, body, context);
    });
  }
  join.acquire();
}

}  // namespace saccade::detail
