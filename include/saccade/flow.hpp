// Dense optical flow.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/image.hpp"
#include "saccade/pending.hpp"

namespace saccade {

namespace detail {
class FieldStore;
class FlowBackend;
template <class Job>
class Lanes;
}  // namespace detail

/// A pixel's motion from frame A to frame B, in pixels: A(x, y) looks like B(x + u, y + v).
struct FlowVector {
  /// The motion to the right, in pixels.
  float u = 0;
  /// The motion downwards, in pixels.
  float v = 0;

  friend bool operator==(const FlowVector&, const FlowVector&) = default;
};

/// Marks a pixel whose flow is not known, as Middlebury's files do.
inline constexpr FlowVector kUnknownFlow{1e10F, 1e10F};

/// False if either component is not a number, or is over 1e9 in size.
constexpr bool is_known(FlowVector flow) {
  return flow.u >= -1e9F && flow.u <= 1e9F && flow.v >= -1e9F && flow.v <= 1e9F;
}

/// A view of any flow field, such as a CV_32FC2 matrix.
using FlowView = ImageView<FlowVector>;

/// A grey frame of any of the three pixel types.
using FrameView = std::variant<ImageView<std::uint8_t>, ImageView<std::uint16_t>, ImageView<float>>;

/// A reference-counted handle to a flow field, whose vectors are all finite. It stays on the device
/// until the host first asks for it. Its views stay valid as long as any copy of it, whatever
/// becomes of the object that made it.
class FlowField {
 public:
  /// Whether there is no field, as after the first frame of a stream.
  [[nodiscard]] bool empty() const { return store_ == nullptr; }
  /// The frames' width, in pixels.
  [[nodiscard]] int width() const;
  /// The frames' height, in pixels.
  [[nodiscard]] int height() const;

  /// The field in host memory, with no padding.
  [[nodiscard]] FlowView view() const;
  /// On the CUDA back end, the field where it was computed, as Memory::cuda. On the others it is
  /// the same as view().
  [[nodiscard]] FlowView device_view() const;
  /// The mask of the forward-backward consistency check, in host memory: 255 where the flow back
  /// from B returns to the pixel, and 0 where it does not, as when the pixel is occluded in B or
  /// has left it. It is empty without FlowOptions::validity.
  [[nodiscard]] ImageView<std::uint8_t> validity() const;

  /// Fills the caller's array in host memory, which must have the field's size.
  void copy_to(FlowVector* data, int width, int height, std::size_t stride_bytes = 0) const;

 private:
  friend class detail::FieldStore;
  std::shared_ptr<detail::FieldStore> store_;
};

/// `fast` works at a quarter of the frames' resolution, `balanced` at half and `fine` at all of it.
enum class FlowPreset { fast, balanced, fine };

/// "fast", "balanced" or "fine".
std::string_view to_string(FlowPreset preset);

struct FlowOptions {
  /// The resolution at which the flow is computed. A finer preset keeps smaller objects and sharper
  /// motion boundaries, and takes up to about ten times as long as the one before it. Only `fine`
  /// seeds its search with matches, which finds large motion.
  FlowPreset preset = FlowPreset::balanced;
  /// Also computes the flow from B to A, for FlowField::validity. It doubles the work.
  bool validity = false;
  /// In a stream, offers the last field as a candidate beside the usual coarse-to-fine search. It
  /// helps with steady motion that is too fast to find afresh, but makes a field depend on earlier
  /// frames.
  bool warm_start = false;
};

/// Dense inverse search (DIS) with variational refinement (Kroeger et al. 2016).
///
/// For a pair of frames, call compute(). For a video, call next() with each frame in turn: the
/// first starts a stream and gives an empty field, and each later one gives the flow from the frame
/// before. next() may also follow compute(). Call reset() at a cut, and before next() with a frame
/// of another size or pixel type. One thread at a time may use it.
///
/// Frames have from 1 to 16,384 pixels a side and at most 2^26 in all. Both of a pair have the same
/// size and pixel type. 16-bit and float frames may use any range of values.
class DenseFlow {
 public:
  explicit DenseFlow(const Device& device, const FlowOptions& options = {});
  DenseFlow(DenseFlow&& other) noexcept;
  DenseFlow& operator=(DenseFlow&& other) noexcept;
  ~DenseFlow();

  /// Computes the flow from `a` to `b`, and starts a new stream whose last frame is `b`. `initial`,
  /// if not empty, is an initial flow field of the frames' size, which is taken where it fits
  /// better than what the search finds. Its vectors that are not finite, or longer than the frame,
  /// are ignored.
  FlowField compute(const FrameView& a, const FrameView& b, const FlowView& initial = {});

  /// Computes the flow from the stream's last frame to this one, reusing the last frame's pyramid.
  /// The first frame of a stream gives an empty field. `initial` overrides the warm start.
  FlowField next(const FrameView& frame, const FlowView& initial = {});

  /// Gives what compute() would, already in host memory. It returns at once, several calls overlap,
  /// and the stream stays as it is.
  [[nodiscard]] Pending<FlowField> submit(const FrameView& a, const FrameView& b);
  /// Submits each frame of `a` with its frame of `b`, and waits for all.
  std::vector<FlowField> compute_batch(std::span<const FrameView> a, std::span<const FrameView> b);

  /// Ends the stream, so that the next frame starts a new one, of any size and pixel type.
  void reset();

 private:
  std::unique_ptr<detail::FlowBackend> backend_;
  std::unique_ptr<detail::Lanes<DenseFlow>> lanes_;
};

}  // namespace saccade
