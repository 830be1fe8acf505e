// The CPU back end's image of floats.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// Zeros surround the pixels: one row above and below, and enough beside each row that whole
/// vectors can run past its ends. Whoever writes past an end must write zeros.
class Plane {
 public:
  /// The pixels are undefined afterwards.
  void resize(int width, int height) {
    if (width == width_ && height == height_ && !values_.empty()) return;
    const int stride =
        (width + 2 * kWidestVector - 1) / kWidestVector * kWidestVector + kWidestVector;
    values_.assign(static_cast<std::size_t>(stride) * (height + 2), 0.0F);
    width_ = width;
    height_ = height;
    stride_ = stride;
  }

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] int stride() const { return stride_; }
  [[nodiscard]] float* row(int y) { return values_.data() + offset(y); }
  [[nodiscard]] const float* row(int y) const { return values_.data() + offset(y); }

  /// A copy with no padding.
  [[nodiscard]] std::vector<float> packed() const {
    std::vector<float> pixels(static_cast<std::size_t>(width_) * height_);
    for (int y = 0; y < height_; ++y) std::copy_n(row(y), width_, pixels.begin() + y * width_);
    return pixels;
  }

 private:
  static constexpr int kWidestVector = 16;

  [[nodiscard]] std::ptrdiff_t offset(int y) const { return std::ptrdiff_t{stride_} * (y + 1); }

  int width_ = 0;
  int height_ = 0;
  int stride_ = 0;
  std::vector<float> values_;
};

/// The number of image rows in one task of the thread pool.
inline constexpr int kBandRows = 8;

inline int band_count(int rows) { return (rows + kBandRows - 1) / kBandRows; }

/// Calls work(first_row, end_row) for each band, in any order.
template <class Work>
void for_each_band(ThreadPool& pool, int rows, const Work& work) {
  pool.for_each_run(rows, kBandRows, work);
}

}  // namespace saccade::detail
