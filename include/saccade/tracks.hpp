// Finds corners, and follows points from one frame to the next.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/flow.hpp"
#include "saccade/image.hpp"

namespace saccade {

/// A place in an image, in pixels.
struct Point2 {
  float x = 0;
  float y = 0;

  friend bool operator==(const Point2&, const Point2&) = default;
};

/// What ranks corners. Both are of the structure tensor.
enum class CornerScore {
  /// Its lesser eigenvalue (Shi and Tomasi 1994).
  shi_tomasi,
  /// Its determinant, less `harris_k` times its squared trace (Harris and Stephens 1988).
  harris,
};

struct PointTrackerOptions {
  /// The most corners, strongest first, from 1 to 1,048,576; 0 keeps all.
  int max_points = 1000;
  /// The share of the strongest corner's score that a corner must exceed: above 0, up to 1.
  float quality = 0.01F;
  /// The least distance between corners, from 0 to 32,767 pixels.
  float spacing = 8;
  CornerScore score = CornerScore::shi_tomasi;
  /// The side of the square that the structure tensor is summed over, from 2 to 15 pixels. A larger
  /// one passes over noise and fine corners.
  int block_size = 3;
  /// From 0 to 0.25. Raising it rejects more edges.
  float harris_k = 0.04F;
  /// The pyramid's levels, from 1 to 8. Each doubles the motion that can be followed, which is
  /// about 4 pixels with one. A small image gets fewer.
  int levels = 5;
  /// A point is lost unless it returns this near to its start when it is followed backwards, in
  /// pixels. 0 leaves that check out, which halves the time and lets more wrong tracks pass.
  float max_backward_error = 0.5F;
};

/// Each member has an entry for each point.
struct Tracks {
  /// Where the point is in the earlier frame.
  std::vector<Point2> first;
  /// Where it is in the later one. Unless it is `tracked`, this is not to be trusted.
  std::vector<Point2> second;
  /// 1 if it was followed. It is 0 if it is outside either frame, has no texture, looks different
  /// or does not return; and from next(), if it is new in this frame.
  std::vector<std::uint8_t> tracked;
  /// The root mean square difference between its two patches, once their exposure is evened out, in
  /// grey levels of the earlier frame.
  std::vector<float> errors;
  /// From track(), its index. From next(), a number that it keeps for as long as it is followed.
  std::vector<std::uint32_t> ids;
};

namespace detail {
class PointTrackerBackend;
}

/// Corners, and pyramidal Lucas-Kanade that allows for a change of exposure. An image has at most
/// 32,767 pixels a side and 2^28 in all. One thread at a time may use it.
class PointTracker {
 public:
  explicit PointTracker(const Device& device, const PointTrackerOptions& options = {});
  PointTracker(PointTracker&& other) noexcept;
  PointTracker& operator=(PointTracker&& other) noexcept;
  ~PointTracker();

  /// The corners where `mask` is not zero, strongest first, as cv::goodFeaturesToTrack finds them.
  [[nodiscard]] std::vector<Point2> detect(const ImageView<std::uint8_t>& image,
                                           const ImageView<std::uint8_t>& mask = {});

  /// Follows up to 4,194,304 points between two frames of one size, and keeps their order.
  /// `guesses` is empty, or says roughly where each is in the second frame.
  [[nodiscard]] Tracks track(const ImageView<std::uint8_t>& first,
                             const ImageView<std::uint8_t>& second, std::span<const Point2> points,
                             std::span<const Point2> guesses = {});

  /// Follows the last frame's points into this one, and drops those that are lost or where `mask`
  /// is zero. It then adds corners where there are none, up to `max_points`. The oldest come first.
  /// A 16-bit or float frame is scaled to 8 bits by its own range. The other calls do not disturb
  /// it.
  [[nodiscard]] Tracks next(const FrameView& frame, const ImageView<std::uint8_t>& mask = {});
  /// Has the next frame start afresh, at any size. Ids are not used again.
  void reset();

 private:
  std::unique_ptr<detail::PointTrackerBackend> backend_;
};

}  // namespace saccade
