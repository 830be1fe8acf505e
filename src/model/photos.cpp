#include "model/photos.hpp"

#include <algorithm>
#include <cmath>

#include "core/vec3.hpp"
#include "imgproc/views.hpp"
#include "rgbd/color_frame.hpp"
#include "tracking/coarse_alignment.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

// The time that a texture takes grows with their number.
constexpr std::size_t kMaxPhotos = 240;

Vec3 value_of(const Vec3& color) { return color; }
Vec3 value_of(const Rgb& color) { return to_vector(color); }

template <class Pixel>
Vec3 interpolate(const Image<Pixel>& image, float u, float v) {
  u = clamp_to_image(u, image.width());
  v = clamp_to_image(v, image.height());
  const int left = static_cast<int>(u);
  const int top = static_cast<int>(v);
  const int right = std::min(left + 1, image.width() - 1);
  const auto along = [&](int y) {
    const Vec3 first = value_of(image(left, y));
    return first + (value_of(image(right, y)) - first) * (u - static_cast<float>(left));
  };
  const Vec3 upper = along(top);
  return upper +
         (along(std::min(top + 1, image.height() - 1)) - upper) * (v - static_cast<float>(top));
}

/// Motion blurs along one direction, so the weaker of the two counts.
float sharpness_of(const ImageView<Rgb>& image) {
  constexpr int kRowStep = 6;
  double across = 0;
  double down = 0;
  double count = 0;
  for (int y = 0; y + 1 < image.height; y += kRowStep) {
    const Rgb* row = row_of(image, y);
    const Rgb* next = row_of(image, y + 1);
    std::int64_t row_across = 0;
    std::int64_t row_down = 0;
    for (int x = 0; x + 1 < image.width; ++x) {
      const std::int64_t right = row[x + 1].g - row[x].g;
      const std::int64_t below = next[x].g - row[x].g;
      row_across += right * right;
      row_down += below * below;
    }
    across += static_cast<double>(row_across);
    down += static_cast<double>(row_down);
    count += image.width - 1;
  }
  return static_cast<float>(std::sqrt(std::sqrt(across * down) / count));
}

Image<Rgb> copy_of(const ColorView& color) {
  Image<Rgb> copy(color.pixels.width, color.pixels.height);
  for (int y = 0; y < copy.height(); ++y) {
    std::transform(row_of(color.pixels, y), row_of(color.pixels, y) + copy.width(), &copy(0, y),
                   [&](const Rgb& pixel) {
                     return color.is_bgr ? Rgb{pixel.b, pixel.g, pixel.r} : pixel;
                   });
  }
  return copy;
}

}  // namespace

SmallImage::SmallImage(const Image<Rgb>& full, int reduction)
    : ratio(std::min({reduction, full.width(), full.height()})),
      pixels(full.width() / ratio, full.height() / ratio) {
  const float share = 1 / static_cast<float>(ratio * ratio);
  for (int y = 0; y < pixels.height(); ++y) {
    for (int x = 0; x < pixels.width(); ++x) {
      std::array<int, 3> sum{};
      for (int row = y * ratio; row < (y + 1) * ratio; ++row) {
        for (const Rgb& pixel : std::span(&full(x * ratio, row), ratio))
          sum = {sum[0] + pixel.r, sum[1] + pixel.g, sum[2] + pixel.b};
      }
      pixels(x, y) =
          Vec3{static_cast<float>(sum[0]), static_cast<float>(sum[1]), static_cast<float>(sum[2])} *
          share;
    }
  }
}

Vec3 SmallImage::at(float u, float v) const {
  const float scale = 1 / static_cast<float>(ratio);
  return interpolate(pixels, (u + 0.5F) * scale - 0.5F, (v + 0.5F) * scale - 0.5F);
}

Vec3 color_at(const Image<Rgb>& image, float u, float v) { return interpolate(image, u, v); }

void PhotoSelector::add(const Frame& frame, std::size_t number, const Pose& world_from_camera) {
  const ColorView& color = frame.color;
  if (!has_pixels(color)) return;
  const float sharpness = sharpness_of(color.pixels);
  const bool starts_stretch =
      photos_.empty() ||
      view_distance(inverse(stretch_start_) * world_from_camera, range_) > spacing_;
  if (!starts_stretch && sharpness <= photos_.back().sharpness) return;
  cells_.set(frame.depth, camera_, 0);
  std::vector<float> metres = cells_.undistorted();
  if (starts_stretch) {
    if (photos_.size() >= kMaxPhotos || memory_held() > max_bytes_) thin_out();
    photos_.emplace_back();
    stretch_start_ = world_from_camera;
    std::vector<float> readings = metres;
    std::erase(readings, 0.0F);
    std::ranges::nth_element(readings, readings.begin() + std::ssize(readings) / 2);
    if (!readings.empty()) range_ = readings[readings.size() / 2];
  }
  photos_.back() = {
      number,
      copy_of(color),
      color.camera.value_or(resized(camera_, color.pixels.width, color.pixels.height)),
      color.color_from_depth,
      color.delay,
      world_from_camera,
      cells_.camera(),
      std::move(metres),
      sharpness};
}

std::size_t PhotoSelector::memory_held() const {
  std::size_t bytes = 0;
  for (const Photo& photo : photos_)
    bytes += photo.color.size() * sizeof(Rgb) + photo.metres.size() * sizeof(float);
  return bytes;
}

void PhotoSelector::thin_out() {
  std::vector<Photo> kept;
  for (std::size_t index = 0; index < photos_.size(); index += 2) {
    const bool takes_next =
        index + 1 < photos_.size() && photos_[index + 1].sharpness > photos_[index].sharpness;
    kept.push_back(std::move(photos_[index + (takes_next ? 1 : 0)]));
  }
  photos_ = std::move(kept);
  spacing_ *= 2;
}

}  // namespace saccade::detail
