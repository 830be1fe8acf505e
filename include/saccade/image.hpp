// Images, and views of images that live elsewhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace saccade {

/// Where a view's pixels are. Only the CUDA back end reads `cuda` memory. Whatever writes it
/// must have finished, or be queued on DeviceOptions::cuda_stream.
enum class Memory { host, cuda };

/// Rows of pixels that somebody else owns, such as a cv::Mat or a tensor.
template <class Pixel>
struct ImageView {
  /// The address of the top left pixel.
  const Pixel* data = nullptr;
  /// The number of pixels in a row. Each job states its own limit.
  int width = 0;
  /// The number of rows.
  int height = 0;
  /// The bytes from one row's start to the next, which are at least a row's. 0 means that the rows
  /// have no padding.
  std::size_t stride_bytes = 0;
  /// Whether `data` points into host or CUDA memory.
  Memory memory = Memory::host;
};

struct Rgb {
  std::uint8_t r = 0;
  std::uint8_t g = 0;
  std::uint8_t b = 0;

  friend bool operator==(const Rgb&, const Rgb&) = default;
};

/// An image that owns its pixels, stored row by row with no padding.
template <class Pixel>
class Image {
 public:
  Image() = default;
  Image(int width, int height, Pixel fill = {})
      : width_(width), height_(height), pixels_(offset(0, height), fill) {}

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] std::size_t size() const { return pixels_.size(); }
  [[nodiscard]] Pixel* data() { return pixels_.data(); }
  [[nodiscard]] const Pixel* data() const { return pixels_.data(); }
  [[nodiscard]] auto begin() { return pixels_.begin(); }
  [[nodiscard]] auto begin() const { return pixels_.begin(); }
  [[nodiscard]] auto end() { return pixels_.end(); }
  [[nodiscard]] auto end() const { return pixels_.end(); }
  Pixel& operator()(int x, int y) { return pixels_[offset(x, y)]; }
  const Pixel& operator()(int x, int y) const { return pixels_[offset(x, y)]; }
  [[nodiscard]] ImageView<Pixel> view() const { return {data(), width_, height_}; }

  friend bool operator==(const Image&, const Image&) = default;

 private:
  [[nodiscard]] std::size_t offset(int x, int y) const {
    return static_cast<std::size_t>(y) * static_cast<std::size_t>(width_) +
           static_cast<std::size_t>(x);
  }

  int width_ = 0;
  int height_ = 0;
  std::vector<Pixel> pixels_;
};

/// A view of depth along the camera's z axis. 0, 65535 in integers, and anything that is not
/// finite mean "no reading".
class DepthView {
 public:
  DepthView() = default;

  /// Views integer depth, as sensors give it. `units_per_metre` is above 0: 1000 for millimetres.
  DepthView(const ImageView<std::uint16_t>& depth, float units_per_metre)
      : DepthView(depth, units_per_metre, false) {}

  /// Views depth in metres.
  explicit DepthView(const ImageView<float>& metres) : DepthView(metres, 1, true) {}

  [[nodiscard]] const void* data() const { return data_; }
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] std::size_t stride_bytes() const { return stride_bytes_; }
  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] float units_per_metre() const { return units_per_metre_; }
  [[nodiscard]] bool is_float() const { return is_float_; }

 private:
  template <class Pixel>
  DepthView(const ImageView<Pixel>& view, float units_per_metre, bool is_float)
      : data_(view.data),
        width_(view.width),
        height_(view.height),
        stride_bytes_(view.stride_bytes != 0 ? view.stride_bytes : sizeof(Pixel) * view.width),
        memory_(view.memory),
        units_per_metre_(units_per_metre),
        is_float_(is_float) {}

  const void* data_ = nullptr;
  int width_ = 0;
  int height_ = 0;
  std::size_t stride_bytes_ = 0;
  Memory memory_ = Memory::host;
  float units_per_metre_ = 1;
  bool is_float_ = false;
};

}  // namespace saccade
