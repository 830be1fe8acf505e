// Circular cross-correlation of square complex images, by the fast Fourier transform.
#pragma once

#include <complex>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// As ThreadPool::for_each(), or with no pool on this thread alone.
template <class Task>
void for_each_of(ThreadPool* pool, int count, const Task& task) {
  if (pool != nullptr) {
    pool->for_each(count, task);
  } else {
    for (int index = 0; index < count; ++index) task(index);
  }
}

/// A square of complex numbers whose side is a power of two, from kStrip. It is stored as strips of
/// kStrip columns, so that a transform down the columns works on whole vectors within the cache.
/// The steps that take a pool share out their strips, or run alone if it is null.
class ComplexSquare {
 public:
  static constexpr int kStrip = 16;

  /// Fills it with zeros.
  void reset(int side);
  [[nodiscard]] int side() const { return side_; }

  /// The kStrip real parts from column x of row y, and then their imaginary ones. `x` is a multiple
  /// of kStrip.
  [[nodiscard]] float* run(int x, int y) { return &values_[offset(x, y)]; }
  [[nodiscard]] const float* run(int x, int y) const { return &values_[offset(x, y)]; }

  /// Replaces the values by their spectrum, in an order that only correlate_with() reads.
  void transform(ThreadPool* pool);
  /// Both are spectra. This one's values b become, for each shift s, the sum over p of
  /// b(p + s) conj(a(p)), where a is the other's.
  void correlate_with(const ComplexSquare& other, ThreadPool* pool);

 private:
  [[nodiscard]] std::size_t offset(int x, int y) const {
    return 2 * (static_cast<std::size_t>(x) * side_ + static_cast<std::size_t>(y) * kStrip);
  }
  void transform_both_ways(bool is_inverse, ThreadPool* pool);

  int side_ = 0;
  std::vector<float> values_;
  std::vector<std::complex<float>> twiddles_;
};

}  // namespace saccade::detail
