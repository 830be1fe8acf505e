// The frames that a texture is cut from: the sharpest of each stretch of the camera's path.
#pragma once

#include <vector>

#include "rgbd/depth_cells.hpp"
#include "saccade/frame.hpp"

namespace saccade::detail {

/// An image at a reduced size, as floats.
struct SmallImage {
  int ratio = 1;  ///< A pixel is the mean of this many each way.
  Image<Vec3> pixels;

  SmallImage() = default;
  SmallImage(const Image<Rgb>& full, int reduction);
  /// Interpolates at a place that is in the full image's pixels.
  [[nodiscard]] Vec3 at(float u, float v) const;
};

/// Multiplies channel by channel.
inline Vec3 times(const Vec3& a, const Vec3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }

/// A colour of a photo with that gain, at the exposure of the rest. What is burnt out stays so,
/// since it may be any brighter.
inline Vec3 exposed(const Vec3& color, const Vec3& gain) {
  constexpr float kShoulder = 225;
  const auto channel = [&](float level, float factor) {
    const float burnt = std::max(level - kShoulder, 0.0F) / (255 - kShoulder);
    return level * (factor + burnt * std::max(1 - factor, 0.0F));
  };
  return {channel(color.x, gain.x), channel(color.y, gain.y), channel(color.z, gain.z)};
}

/// Interpolates bilinearly, and repeats the border.
Vec3 color_at(const Image<Rgb>& image, float u, float v);

struct Photo {
  std::size_t frame = 0;  ///< It is the frame's place among those of the scan.
  Image<Rgb> color;
  Camera camera;  ///< It is the colour's.
  Pose color_from_depth;
  float delay = 0;  ///< See ColorView.
  /// It is the depth camera's. Until the scan is over, it serves only to space the photos.
  Pose world_from_depth;
  /// The frame's nearest readings, which show what stood in front of the mesh then.
  Camera depth_camera;
  std::vector<float> metres;
  float sharpness = 0;  ///< It is the RMS difference between neighbouring pixels.

  // Alignment sets these two.
  Pose camera_from_world;
  Vec3 gain{1, 1, 1};  ///< It brings each channel to the exposure of the rest.
};

/// Projects points of the world into a photo, through its lens.
class PhotoProjector {
 public:
  explicit PhotoProjector(const Photo& photo)
      : pose_(to_rigid(photo.camera_from_world)),
        lens_(make_lens_params(photo.camera, {})),
        is_pinhole_(!is_distorted(photo.camera)) {}

  [[nodiscard]] Point in_camera(const Vec3& point) const { return moved(pose_, to_point(point)); }
  /// Gives the pixel as x and y, and the depth as z, which is 0 if the point is not in the picture.
  [[nodiscard]] Vec3 operator()(const Vec3& world) const {
    const Point at = in_camera(world);
    if (at.z <= 0) return {};
    const Point ray = scaled(at, 1 / at.z);
    // Far outside the picture, a polynomial lens folds back into it.
    const Pinhole& camera = lens_.camera;
    if (!is_pinhole_ && lens_.is_fisheye == 0 &&
        (std::abs(ray.x * camera.fx) > static_cast<float>(camera.width) * 0.75F ||
         std::abs(ray.y * camera.fy) > static_cast<float>(camera.height) * 0.75F))
      return {};
    const Projection pixel = project_with_distortion(lens_, ray);
    return {pixel.u, pixel.v, pixel.seen != 0 ? at.z : 0};
  }

 private:
  Rigid pose_;
  LensParams lens_;
  bool is_pinhole_;
};

/// Call add() for each frame that has a pose, and then take().
class PhotoSelector {
 public:
  /// `camera` is the depth's. The photos take at most about `max_bytes`.
  PhotoSelector(const std::shared_ptr<DeviceContext>& context, const Camera& camera,
                std::size_t max_bytes)
      : cells_(context), camera_(camera), max_bytes_(max_bytes) {}

  /// It passes over a frame that has no colour. The colour must be in host memory.
  void add(const Frame& frame, std::size_t number, const Pose& world_from_camera);
  [[nodiscard]] std::size_t memory_held() const;
  std::vector<Photo> take() { return std::move(photos_); }

 private:
  /// Keeps the sharper of each two, and makes later stretches as long.
  void thin_out();

  DepthCells cells_;
  Camera camera_;
  std::size_t max_bytes_;
  std::vector<Photo> photos_;
  Pose stretch_start_;
  double spacing_ = 0.15;  // It is a stretch's length, in view_distance()'s radians.
  float range_ = 1;
};

}  // namespace saccade::detail
