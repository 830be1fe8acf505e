// Keypoints and their descriptors.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "saccade/descriptors.hpp"
#include "saccade/device.hpp"
#include "saccade/image.hpp"

namespace saccade {

namespace detail {
class FeaturePool;
class OrbBackend;
class SurfBackend;
}  // namespace detail

/// The fields mean what they mean in cv::KeyPoint, and lie in the same order.
struct Keypoint {
  float x = 0;  ///< Pixels; centres are at integers.
  float y = 0;
  float size = 0;      ///< In pixels: the diameter of ORB's patch, or the side of SURF's filter.
  float angle = 0;     ///< Degrees from 0 to 360, clockwise on the screen.
  float response = 0;  ///< Larger is stronger.
  int octave = 0;      ///< The pyramid level.
  int sign = 0;        ///< +1 for a dark blob and -1 for a bright one; 0 for ORB's corners.

  friend bool operator==(const Keypoint&, const Keypoint&) = default;
};

/// A counted handle to one image's features, in host memory. What it returns stays valid as long
/// as any copy of it, whatever becomes of the object that made it.
class Features {
 public:
  [[nodiscard]] int size() const { return descriptors_.count; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::span<const Keypoint> keypoints() const { return keypoints_; }
  /// A row for each keypoint, with no padding. ORB's are 32 bytes long, and SURF's are 64 or
  /// 128 floats, with their signs.
  [[nodiscard]] DescriptorView descriptors() const { return descriptors_; }
  /// The indices, rising, of given keypoints that could not be described. Their rows are zero.
  [[nodiscard]] std::span<const int> undescribed() const { return undescribed_; }

 private:
  friend class detail::FeaturePool;
  std::shared_ptr<const void> owner_;
  std::span<const Keypoint> keypoints_;
  DescriptorView descriptors_;
  std::span<const int> undescribed_;
};

/// What ranks ORB's corners, and is reported as their response.
enum class OrbScore { harris, fast };

/// All but the last two are cv::ORB's parameters, with its defaults.
struct OrbOptions {
  /// From 1 to 1,048,576. The cap is hard: ties at the cut are settled by position.
  int max_features = 500;
  /// How much smaller each level is than the last: above 1, up to 4.
  float scale_factor = 1.2F;
  /// From 1 to 32. More levels match across a larger change of scale.
  int levels = 8;
  /// The band along each level's border that gets no keypoints, in its own pixels, from 0.
  int edge = 31;
  /// The level that holds the image itself, below `levels`. Earlier ones are enlarged.
  int first_level = 0;
  /// How many points each comparison takes: 2, or 3 or 4 for Metric::hamming2.
  int wta_k = 2;
  OrbScore score = OrbScore::harris;
  /// The described patch's side in pixels, from 2 to 255. Only 31 has learned pairs.
  int patch_size = 31;
  /// The contrast that makes a corner, in grey levels from 0 to 255. Lower finds fainter ones.
  int fast_threshold = 20;
  /// Prefers the best corner of each part of the image to yet more from a busy part.
  bool spread = false;
  /// Refines positions to a fraction of a pixel, and removes the shift that OpenCV's have on
  /// coarse levels. Use it for geometry.
  bool subpixel = false;
};

/// ORB (Rublee et al. 2011), interchangeable with OpenCV's. Every back end gives the same bits.
///
/// An image has at most 32,767 pixels a side and 2^28 in all. A 16-bit image is shifted right by
/// the fewest bits that bring its brightest pixel under 256. A mask has its image's size, and
/// allows keypoints where it is not zero.
class Orb {
 public:
  explicit Orb(const Device& device, const OrbOptions& options = {});
  Orb(Orb&& other) noexcept;
  Orb& operator=(Orb&& other) noexcept;
  ~Orb();

  /// Finds and describes keypoints. They come level by level, the best of each level first.
  Features detect(const ImageView<std::uint8_t>& image, const ImageView<std::uint8_t>& mask = {});
  Features detect(const ImageView<std::uint16_t>& image, const ImageView<std::uint8_t>& mask = {});

  /// The same as `detect` on each image, and on a GPU several times as fast. Sizes may differ.
  /// `masks` is empty or has a view for each image, which may be an empty one.
  std::vector<Features> detect_batch(std::span<const ImageView<std::uint8_t>> images,
                                     std::span<const ImageView<std::uint8_t>> masks = {});

  /// Describes the given keypoints by their position, angle and octave, and keeps their order.
  /// One within `edge` of the border, on no level or not finite is listed as undescribed.
  Features describe(const ImageView<std::uint8_t>& image, std::span<const Keypoint> keypoints);
  Features describe(const ImageView<std::uint16_t>& image, std::span<const Keypoint> keypoints);

 private:
  std::unique_ptr<detail::OrbBackend> backend_;
};

/// All but the last are cv::xfeatures2d::SURF's parameters, with its defaults.
struct SurfOptions {
  /// What a blob's response must exceed, from 0. Lower finds fainter ones.
  float hessian_threshold = 100;
  /// From 1 to 7. Each finds blobs twice as large as the last.
  int octaves = 4;
  /// The sizes searched in each octave, from 1 to 8.
  int layers = 3;
  /// Descriptors of 128 values instead of 64.
  bool extended = false;
  /// Skips the orientation, for a camera that does not roll. Every angle is then 270.
  bool upright = false;
  /// Keeps only the strongest so many, up to 1,048,576. 0 keeps all.
  int max_features = 0;
};

/// SURF (Bay et al. 2008), interchangeable with OpenCV's CPU version. It takes images and masks as
/// Orb does. SURF is patented: see docs/features.md.
class Surf {
 public:
  /// Throws if this build leaves SURF out.
  explicit Surf(const Device& device, const SurfOptions& options = {});
  Surf(Surf&& other) noexcept;
  Surf& operator=(Surf&& other) noexcept;
  ~Surf();

  /// Finds and describes keypoints, the strongest first.
  Features detect(const ImageView<std::uint8_t>& image, const ImageView<std::uint8_t>& mask = {});
  Features detect(const ImageView<std::uint16_t>& image, const ImageView<std::uint8_t>& mask = {});

  /// The same as `detect` on each image. Sizes may differ. `masks` is empty or has a view for each
  /// image, which may be an empty one.
  std::vector<Features> detect_batch(std::span<const ImageView<std::uint8_t>> images,
                                     std::span<const ImageView<std::uint8_t>> masks = {});

  /// Describes the given keypoints by their position and size, keeps their order, and sets their
  /// angles. One that is outside the image or too large for it, or whose size is not from 2 to
  /// 4,096, is listed as undescribed.
  Features describe(const ImageView<std::uint8_t>& image, std::span<const Keypoint> keypoints);
  Features describe(const ImageView<std::uint16_t>& image, std::span<const Keypoint> keypoints);

 private:
  std::unique_ptr<detail::SurfBackend> backend_;
};

}  // namespace saccade
