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

#include "io/recordings/frame_buffers.hpp"
#include "io/recordings/open_recording.hpp"

namespace saccade::detail {

/// At about 3 ms for a VGA frame, these deliver 5,000 a second.
inline constexpr int kEnoughDecodingThreads = 16;

/// The number that SequenceOptions::threads asks for.
int decoding_threads(int wanted);

class FrameQueue final : public FramePass {
 public:
  struct Source {
    std::size_t frame_count = 0;
    std::size_t frame_pixels = 0;
    std::optional<Device> device;  ///< If set, frames go into its pinned memory.
    /// Decodes a frame into the buffer. It runs on the queue's own threads.
    std::function<SequenceFrame(std::size_t position, const FrameBuffer&)> decode;
  };

  FrameQueue(Source source, int threads);

  bool empty() override { return pending_.empty(); }
  const SequenceFrame& front() override { return pending_.front().get(); }
  void pop() override;

 private:
  void request_next_frame();
  void work(const std::stop_token& stop);

  Source source_;
  std::shared_ptr<FrameBuffers> buffers_;
  std::size_t requested_ = 0;
  std::deque<std::shared_future<SequenceFrame>> pending_;

  std::mutex mutex_;
  std::condition_variable_any task_added_;
  std::deque<std::packaged_task<SequenceFrame()>> tasks_;  ///< Guarded by mutex_.
  std::vector<std::jthread> workers_;  ///< Last, so that they stop before the rest is destroyed.
};

}  // namespace saccade::detail
