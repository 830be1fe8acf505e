// The mosaic's pixels: where each looks in the world, and which of them an image can reach.
#pragma once

#include <cmath>
#include <optional>

#include "stitching/adjustment.hpp"

namespace saccade::detail {

struct Box2 {
  Vec2 least{INFINITY, INFINITY};
  Vec2 most{-INFINITY, -INFINITY};

  void include(Vec2 point);
};

class Canvas {
 public:
  /// Chooses the world's frame, and the smallest canvas that holds all images. Throws LimitExceeded
  /// if that is too large.
  explicit Canvas(Arrangement arrangement);

  [[nodiscard]] Size size() const { return size_; }
  /// The canvas's pixels that an image can reach.
  [[nodiscard]] const Box2& bounds_of(int image) const { return bounds_[image]; }
  /// Where a pixel of the canvas lies in an image, unless it is behind the camera.
  [[nodiscard]] std::optional<Vec2> in_image(int image, Vec2 pixel) const;
  /// For a flat canvas.
  [[nodiscard]] Matrix3 canvas_from_image(int image) const;

 private:
  void change_world(const Matrix3& old_from_new);
  void centre_plane();
  void level_sphere();
  [[nodiscard]] Box2 measure(const ImagePlacement& placement) const;

  Arrangement arrangement_;
  double focal_ = 0;  ///< A sphere's pixels in a radian.
  Vec2 origin_;       ///< The projection's coordinates of the top left pixel.
  Size size_;
  std::vector<Box2> bounds_;
};

}  // namespace saccade::detail
