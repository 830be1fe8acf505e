// Pairs the descriptors of two sets, by exact brute force.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "saccade/descriptors.hpp"
#include "saccade/device.hpp"
#include "saccade/pending.hpp"

namespace saccade {

/// A query descriptor and its two nearest train descriptors, by their rows. Among equally near
/// ones the lower row comes first.
struct Match {
  /// The query descriptor's row.
  int query = 0;
  /// The nearest train descriptor's row.
  int train = 0;
  /// The distance to it: the bits or cells that differ, or the Euclidean distance (not squared).
  float distance = 0;
  /// The second nearest train descriptor's row, or -1 if there is none.
  int second_train = 0;
  /// The distance to the second nearest, in the same unit. It is infinite if there is none.
  float second_distance = 0;

  bool operator==(const Match&) const = default;
};

/// With the defaults, every query gets a match.
struct MatcherOptions {
  /// Lowe's ratio test keeps a match if distance < ratio * second_distance, or if there is no
  /// second nearest. It is from 0.001 to 1, rounded to three decimals; 0.8 is usual, and 1 turns
  /// the test off. Raising it keeps more matches, of which more are wrong.
  float ratio = 1;
  /// The cross-check keeps a match only if the search from the train side, with its own ratio test,
  /// finds the same pair. Swapping the sets then swaps the pairs. It removes many wrong matches,
  /// and takes up to twice as long.
  bool mutual = false;
};

namespace detail {
template <class Job>
class Lanes;
class MatcherBackend;
}  // namespace detail

/// Matches in the order of their queries. Copies share the memory, which stays valid after the
/// Matcher's next call and after it is gone.
class Matches {
 public:
  Matches() = default;

  [[nodiscard]] std::span<const Match> pairs() const { return {first_.get(), first_ ? size_ : 0}; }
  [[nodiscard]] std::size_t size() const { return pairs().size(); }
  [[nodiscard]] bool empty() const { return pairs().empty(); }
  [[nodiscard]] auto begin() const { return pairs().begin(); }
  [[nodiscard]] auto end() const { return pairs().end(); }
  [[nodiscard]] const Match& operator[](std::size_t index) const { return pairs()[index]; }

 private:
  friend class detail::MatcherBackend;
  Matches(std::shared_ptr<const Match> first, std::size_t size)
      : first_(std::move(first)), size_(size) {}

  std::shared_ptr<const Match> first_;
  std::size_t size_ = 0;
};

/// Finds each query's two nearest neighbours. Calls are independent of each other, and one thread
/// at a time may use it. Under the Hamming metrics every back end gives the same bits.
class Matcher {
 public:
  explicit Matcher(const Device& device, const MatcherOptions& options = {});
  Matcher(Matcher&& other) noexcept;
  Matcher& operator=(Matcher&& other) noexcept;
  ~Matcher();

  /// The sets must agree in metric and length, unless one is empty, which gives no matches. Each
  /// holds up to 2^22 descriptors of up to 1,024 bytes or floats, and up to 1 GiB.
  /// An L2 descriptor that holds a NaN or an infinity matches nothing.
  [[nodiscard]] Matches match(const DescriptorView& queries, const DescriptorView& train);
  /// The same, but it returns at once, and several calls overlap.
  [[nodiscard]] Pending<Matches> submit(const DescriptorView& queries, const DescriptorView& train);
  /// Submits each set of queries with its train set, and waits for all.
  [[nodiscard]] std::vector<Matches> match_batch(std::span<const DescriptorView> queries,
                                                 std::span<const DescriptorView> train);

 private:
  std::unique_ptr<detail::MatcherBackend> backend_;
  std::unique_ptr<detail::Lanes<Matcher>> lanes_;
};

}  // namespace saccade
