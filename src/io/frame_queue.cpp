#include "io/frame_queue.hpp"

#include <algorithm>
#include <utility>

namespace saccade::detail {
namespace {

/// One in work and one done, so that a slow frame does not idle the other threads.
constexpr std::size_t kFramesAheadPerThread = 2;

}  // namespace

/// Buffers return here when their last frame is dropped, on whichever thread that happens.
class FrameQueue::BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  Buffer take(const std::function<Buffer()>& allocate) {
    Buffer buffer = take_spare();
    if (!buffer) {
      buffer = allocate();
    }
    return {buffer.get(), [buffer, pool = weak_from_this()](void*) mutable {
              if (const std::shared_ptr<BufferPool> alive = pool.lock()) {
                const std::lock_guard lock(alive->mutex_);
                alive->spares_.push_back(std::move(buffer));
              }
            }};
  }

 private:
  Buffer take_spare() {
    const std::lock_guard lock(mutex_);
    Buffer buffer;
    if (!spares_.empty()) {
      buffer = std::move(spares_.back());
      spares_.pop_back();
    }
    return buffer;
  }

  std::mutex mutex_;
  std::vector<Buffer> spares_;
};

FrameQueue::FrameQueue(Source source, int threads)
    : source_(std::move(source)), pool_(std::make_shared<BufferPool>()) {
  const std::size_t workers = std::min(static_cast<std::size_t>(threads), source_.frame_count);
  for (std::size_t i = 0; i < workers; ++i) {
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  // The extra one is the frame that the caller is working on.
  for (std::size_t i = 0; i < kFramesAheadPerThread * workers + 1; ++i) {
    request_next_frame();
  }
}

void FrameQueue::pop() {
  pending_.pop_front();
  request_next_frame();
}

void FrameQueue::request_next_frame() {
  if (requested_ == source_.frame_count) {
    return;
  }
  std::packaged_task<SequenceFrame()> task(
      [this, position = requested_, buffer = pool_->take(source_.allocate)] {
        return source_.decode(position, buffer);
      });
  pending_.push_back(task.get_future().share());
  ++requested_;
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  task_added_.notify_one();
}

void FrameQueue::work(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    if (!task_added_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      return;
    }
    std::packaged_task<SequenceFrame()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace saccade::detail
