// One pass over a recording, decoded a bounded number of frames ahead.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "saccade/sequence.hpp"

namespace saccade::detail {

/// At about 5 ms for a VGA frame, these deliver 3,000 a second.
inline constexpr int kEnoughDecodingThreads = 16;

/// One thread at a time may use it.
class FrameQueue {
 public:
  using Buffer = std::shared_ptr<void>;

  struct Source {
    std::size_t frame_count = 0;
    /// Memory for one frame. It runs on the thread that uses the queue, since a GPU's allocator
    /// must not run while that thread records a plan.
    std::function<Buffer()> allocate;
    /// Decodes a frame into the buffer. It runs on the queue's own threads.
    std::function<SequenceFrame(std::size_t position, const Buffer&)> decode;
  };

  FrameQueue(Source source, int threads);

  [[nodiscard]] bool empty() const { return pending_.empty(); }
  /// Waits for the next frame, or throws what its decoding threw.
  [[nodiscard]] const SequenceFrame& front() const { return pending_.front().get(); }
  void pop();

 private:
  class BufferPool;

  void request_next_frame();
  void work(const std::stop_token& stop);

  Source source_;
  std::shared_ptr<BufferPool> pool_;
  std::size_t requested_ = 0;
  std::deque<std::shared_future<SequenceFrame>> pending_;

  std::mutex mutex_;
  std::condition_variable_any task_added_;
  std::deque<std::packaged_task<SequenceFrame()>> tasks_;  ///< Guarded by mutex_.
  std::vector<std::jthread> workers_;  ///< Last, so that they stop before the rest is destroyed.
};

}  // namespace saccade::detail
