#include "runtime/cpu/thread_pool.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace saccade::detail {
namespace {

int usable_threads(int wanted) {
  if (wanted == 1) return 1;
  const int cores = tbb::this_task_arena::max_concurrency();
  return wanted == 0 ? cores : std::min(wanted, cores);
}

}  // namespace

struct ThreadPool::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

ThreadPool::ThreadPool(int threads)
    : threads_(usable_threads(threads)), arena_(std::make_unique<Arena>(threads_)) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run(int count, void (*call)(const void*, int), const void* task) {
  if (threads_ == 1 || count <= 1) {
    for (int index = 0; index < count; ++index) call(task, index);
    return;
  }
  arena_->execute([&] { tbb::parallel_for(0, count, [&](int index) { call(task, index); }); });
}

}  // namespace saccade::detail
