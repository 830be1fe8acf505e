// A Device's host threads.
#pragma once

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

 private:
  void run(int count, void (*call)(const void*, int), const void* task);

  struct Arena;
  int threads_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace saccade::detail
