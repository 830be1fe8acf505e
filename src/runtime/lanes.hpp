// Calls that overlap. Each lane is a thread with a job object of its own, and so on a GPU a stream
// of its own: one call's copies and host work then fill the gaps in another's kernels.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "core/checks.hpp"
#include "saccade/device.hpp"
#include "saccade/pending.hpp"

namespace saccade::detail {

/// Lanes start as they are needed. Destruction finishes all that was submitted.
template <class Job>
class Lanes {
 public:
  /// `most` is the number of lanes that fills a GPU with CUDA. The CPU's threads share each call
  /// anyway, and OpenCL's driver is slower with many threads than with one.
  template <class Options>
  Lanes(const Device& device, const Options& options, int most)
      : make_([=] { return Job(device, options); }),
        most_(device.backend() == Backend::cuda ? most : std::min(device.threads(), 2)) {}
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes() {
    {
      const std::lock_guard lock(mutex_);
      is_ending_ = true;
    }
    has_work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  /// `call` takes a lane's Job. Its result must not depend on that Job's earlier calls.
  template <class Call>
  auto submit(Call call) {
    using Result = std::invoke_result_t<Call, Job&>;
    std::packaged_task<Result(std::optional<Job>&)> task(
        [this, call = std::move(call)](std::optional<Job>& job) {
          return call(job ? *job : job.emplace(make_()));
        });
    std::shared_future<Result> future = task.get_future();
    {
      const std::lock_guard lock(mutex_);
      if (std::ssize(queue_) >= idle_ && std::ssize(threads_) < most_)
        threads_.emplace_back([this] { serve(); });
      queue_.emplace_back(std::move(task));
    }
    has_work_.notify_one();
    return Pending<Result>(std::move(future));
  }

 private:
  using Task = std::packaged_task<void(std::optional<Job>&)>;

  void serve() {
    std::optional<Job> job;
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      ++idle_;
      has_work_.wait(lock, [&] { return is_ending_ || !queue_.empty(); });
      --idle_;
      if (queue_.empty()) return;
      Task task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task(job);
    }
  }

  std::function<Job()> make_;
  int most_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<Task> queue_;
  int idle_ = 0;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

/// Submits every pair, and waits for all. It throws the first failure's exception.
template <class Job, class Input>
auto run_batch(Job& job, std::span<const Input> firsts, std::span<const Input> seconds) {
  check_batch_sizes(firsts.size(), seconds.size());
  std::vector<decltype(job.submit(firsts[0], seconds[0]))> pending;
  pending.reserve(firsts.size());
  for (std::size_t index = 0; index < firsts.size(); ++index)
    pending.push_back(job.submit(firsts[index], seconds[index]));
  std::vector<decltype(pending[0].wait())> results;
  results.reserve(pending.size());
  for (const auto& each : pending) results.push_back(each.wait());
  return results;
}

}  // namespace saccade::detail
