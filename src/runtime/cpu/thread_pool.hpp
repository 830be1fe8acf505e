// A Device's host threads.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

namespace saccade::detail {

class ThreadPool {
 public:
  /// 0 means one thread for each core; no more than that are ever used.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] int threads() const { return threads_; }

  /// Calls task(0) to task(count - 1) in any order. The caller cuts the work into tasks without
  /// regard to the number of threads, which is what keeps results the same on any machine.
  template <class Task>
  void for_each(int count, const Task& task) {
    const auto call = [](const void* erased, int index) {
      (*static_cast<const Task*>(erased))(index);
    };
    run(count, call, &task);
  }

  /// Calls task(first, end) for runs of `length` that cover 0 to `count`, in any order.
  template <class Task>
  void for_each_run(int count, int length, const Task& task) {
    for_each((count + length - 1) / length,
             [&](int index) { task(index * length, std::min((index + 1) * length, count)); });
  }

  /// Calls `own` on this thread, and meanwhile `side` on another, if there is one. Both may have
  /// loops of their own.
  void run_beside(const std::function<void()>& own, const std::function<void()>& side);

 private:
  void run(int count, void (*call)(const void*, int), const void* task);

  struct Arena;
  int threads_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace saccade::detail
