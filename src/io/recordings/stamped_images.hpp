// The times at which a bag's images were taken. They are in the messages, so each is read only when
// it is needed: reading all would unpack the whole bag before its first frame.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "io/bags/messages.hpp"

namespace saccade::detail {

/// Many threads may use it at once.
class StampedImages {
 public:
  StampedImages(const Bag& bag, const Topic& topic);

  [[nodiscard]] const Topic& topic() const { return topic_; }
  [[nodiscard]] std::size_t size() const { return stamps_.size(); }
  /// In nanoseconds.
  [[nodiscard]] std::int64_t stamp(std::size_t index) const;

  /// The image that goes with one of `frames`, as associate() pairs them among their neighbours.
  [[nodiscard]] std::optional<std::size_t> partner_of(const StampedImages& frames,
                                                      std::size_t frame) const;

 private:
  [[nodiscard]] std::int64_t read_stamp(std::size_t index) const;
  /// The first image that is not stamped before that time. The search starts at `guess`.
  [[nodiscard]] std::size_t first_from(std::int64_t time, std::size_t guess) const;
  /// The seconds of the images from `reach` before `middle` to as many after it.
  [[nodiscard]] std::vector<double> seconds_around(std::size_t middle, std::size_t reach) const;

  const Bag& bag_;
  const Topic& topic_;
  const Topic* metadata_ = nullptr;
  mutable std::vector<std::atomic<std::int64_t>> stamps_;  // Each is 0 until it has been read.
};

}  // namespace saccade::detail
