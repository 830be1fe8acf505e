#include "io/recordings/frame_queue.hpp"

#include <algorithm>
#include <utility>

namespace saccade::detail {
namespace {

/// One in work and one done, so that a slow frame does not idle the other threads.
constexpr std::size_t kFramesAheadPerThread = 2;

}  // namespace

int decoding_threads(int wanted) {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  return wanted != 0 ? wanted : std::clamp(cores, 1, kEnoughDecodingThreads);
}

FrameQueue::FrameQueue(Source source, int threads) : source_(std::move(source)) {
  const std::size_t workers = std::min(static_cast<std::size_t>(threads), source_.frame_count);
  // The extra one is the frame that the caller is working on.
  const std::size_t in_flight = std::min(kFramesAheadPerThread * workers + 1, source_.frame_count);
  // And a thread may not yet have let go of the one that the caller has just finished with.
  buffers_ = std::make_shared<FrameBuffers>(source_.device, source_.frame_pixels, in_flight + 1);
  for (std::size_t i = 0; i < in_flight; ++i) {
    request_next_frame();
  }
  for (std::size_t i = 0; i < workers; ++i) {
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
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
      [this, position = requested_, buffer = buffers_->take()] {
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
