// Gives a scan's frames again, for the final pass. A stored recording is read anew. A pipe's frames
// come only once, so they are kept, compressed without loss.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <vector>

#include "saccade/sequence.hpp"

namespace saccade::detail {

/// Call keep() for each of the sequence's frames, and then for_each() any number of times.
class FrameReplay {
 public:
  /// `sequence` must outlast this.
  explicit FrameReplay(const Sequence& sequence) : sequence_(sequence) {}

  void keep(const SequenceFrame& frame);
  /// The bytes of the frames that are kept, but for the last few, which are still being compressed.
  [[nodiscard]] std::size_t memory_held() const { return bytes_; }
  /// Frees the frames, and keeps no more.
  void give_up();
  [[nodiscard]] bool has_given_up() const { return has_given_up_; }

  /// Visits the frames in order, for as long as `visit` returns true.
  void for_each(const std::function<bool(const Frame&)>& visit) const;
  [[nodiscard]] const Camera& camera() const { return sequence_.camera(); }

 private:
  struct Packed {
    std::vector<std::uint8_t> depth;
    std::vector<std::uint8_t> color;
    ColorView color_setting;  // Its pixels have their size, but no address.
  };

  const Sequence& sequence_;
  std::vector<std::shared_future<Packed>> frames_;
  std::size_t bytes_ = 0;
  bool has_given_up_ = false;
};

}  // namespace saccade::detail
