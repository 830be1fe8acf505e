#include "io/recordings/stamped_images.hpp"

#include <algorithm>
#include <cmath>

#include "core/association.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

std::size_t first_logged_from(const Topic& topic, std::int64_t log_time) {
  return std::ranges::lower_bound(topic.messages, log_time, {}, &MessagePlace::log_time) -
         topic.messages.begin();
}

}  // namespace

StampedImages::StampedImages(const Bag& bag, const Topic& topic)
    : bag_(bag), topic_(topic), stamps_(topic.messages.size()) {
  const Topic* metadata = bag.find(topic.name.substr(0, topic.name.find("/data")) + "/metadata");
  if (metadata != nullptr && metadata->type == "std_msgs/String") metadata_ = metadata;
}

std::int64_t StampedImages::stamp(std::size_t index) const {
  if (stamps_[index] == 0) stamps_[index] = read_stamp(index);
  return stamps_[index];
}

// RealSense's .db3 stamps an image with its arrival. The camera's own time, in milliseconds, is in
// a line of NAME=VALUE; that is logged with it.
std::int64_t StampedImages::read_stamp(std::size_t index) const {
  constexpr std::string_view kKey = ";timestamp=";
  constexpr double kMostMilliseconds = 9e12;
  if (metadata_ != nullptr) {
    const std::int64_t logged = topic_.messages[index].log_time;
    const std::size_t own = first_logged_from(*metadata_, logged);
    if (own < metadata_->messages.size() && metadata_->messages[own].log_time == logged) {
      const std::string text = read_value(bag_, *metadata_, own);
      const std::size_t start = contains(text, kKey) ? text.find(kKey) + kKey.size() : text.size();
      const double milliseconds =
          parse_number(text.substr(start, text.find(';', start) - start)).value_or(NAN);
      if (std::abs(milliseconds) < kMostMilliseconds)
        return std::llround(1000 * milliseconds) * 1000;
    }
  }
  return read_header(bag_, topic_, index).stamp;
}

std::size_t StampedImages::first_from(std::int64_t time, std::size_t guess) const {
  std::size_t low = guess;
  std::size_t high = guess;
  for (std::size_t step = 1; low > 0 && stamp(low - 1) >= time; step *= 2)
    low -= std::min(step, low);
  for (std::size_t step = 1; high < size() && stamp(high) < time; step *= 2)
    high = std::min(high + step, size());
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (stamp(middle) < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::vector<double> StampedImages::seconds_around(std::size_t middle, std::size_t reach) const {
  std::vector<double> seconds;
  for (std::size_t index = middle - std::min(middle, reach);
       index < std::min(middle + reach + 1, size()); ++index) {
    seconds.push_back(to_seconds(stamp(index)));
  }
  return seconds;
}

std::optional<std::size_t> StampedImages::partner_of(const StampedImages& frames,
                                                     std::size_t frame) const {
  // A pair seldom depends on frames that are farther away.
  constexpr std::size_t kReach = 4;
  const std::size_t near = first_from(
      frames.stamp(frame), first_logged_from(topic_, frames.topic_.messages[frame].log_time));
  const std::vector<double> times = frames.seconds_around(frame, kReach);
  const std::optional<std::size_t> partner =
      associate(times, seconds_around(near, kReach + 1),
                pairing_tolerance(usual_period(times)))[std::min(frame, kReach)];
  return partner ? std::optional(near - std::min(near, kReach + 1) + *partner) : std::nullopt;
}

}  // namespace saccade::detail
