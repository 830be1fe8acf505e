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
class DeviceDescriptors;
class FeaturePool;
class OrbBackend;
class SiftBackend;
class SurfBackend;
}  // namespace detail

/// The fields mean what they mean in cv::KeyPoint, and lie in the same order.
struct Keypoint {
  /// The column, in pixels of the input image. Pixel centres are at integers.
  float x = 0;
  /// The row, in pixels of the input image, counted downwards.
  float y = 0;
  /// The diameter of ORB's patch, the side of SURF's filter or twice SIFT's sigma, in pixels of the
  /// input image.
  float size = 0;
  /// The orientation in degrees, from 0 to 360, clockwise on the screen.
  float angle = 0;
  /// The detector's score, where larger is stronger: see OrbScore. SURF's is the determinant of the
  /// Hessian, and SIFT's the difference of Gaussians as a share of white.
  float response = 0;
  /// ORB's pyramid level or SURF's octave, counted from 0. SIFT's holds the octave, from -1, in its
  /// lowest byte, the layer in the next, and the offset from that layer in the third.
  int octave = 0;
  /// The sign of SURF's Laplacian: +1 for a dark blob and -1 for a bright one. Others have 0.
  int sign = 0;

  friend bool operator==(const Keypoint&, const Keypoint&) = default;
};

/// A reference-counted handle to one image's features. What it returns stays valid as long as any
/// copy of it, whatever becomes of the object that made it.
class Features {
 public:
  [[nodiscard]] int size() const { return descriptors_.count; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::span<const Keypoint> keypoints() const { return keypoints_; }
  /// A row for each keypoint, in host memory and with no padding. ORB's are 32 bytes long. SURF's
  /// are 64 or 128 floats, with their signs. SIFT's are 128 floats, each a whole number from 0 to
  /// 255.
  [[nodiscard]] DescriptorView descriptors() const;
  /// If the detector has `keep_on_device` and runs on CUDA, the same rows as Memory::cuda, which a
  /// Matcher reads in place. Otherwise it is descriptors().
  [[nodiscard]] DescriptorView device_descriptors() const;
  /// The indices, in ascending order, of the keypoints that describe() was given but could not
  /// describe. Their descriptors are zero.
  [[nodiscard]] std::span<const int> undescribed() const { return undescribed_; }

 private:
  friend class detail::FeaturePool;
  std::shared_ptr<const void> owner_;
  std::span<const Keypoint> keypoints_;
  DescriptorView descriptors_;
  std::span<const int> undescribed_;
  std::shared_ptr<detail::DeviceDescriptors> on_device_;
};

/// The score that ranks ORB's corners and is reported as their response: the Harris measure, or
/// FAST's own score, which is quicker to compute and less stable.
enum class OrbScore { harris, fast };

/// All but the last three are cv::ORB's parameters, with its defaults.
struct OrbOptions {
  /// The most keypoints to keep, from 1 to 1,048,576. More give more matches, and take longer to
  /// describe and match. The cap is hard: ties at the cut are settled by position.
  int max_features = 500;
  /// The ratio of each pyramid level's side to the next one's: above 1, up to 4. A larger one spans
  /// more scales in less time, but matches worse at the scales between levels.
  float scale_factor = 1.2F;
  /// The number of pyramid levels, from 1 to 32. More match across a larger change of scale, and
  /// take more time and memory.
  int levels = 8;
  /// The width of the border of each level that gets no keypoints, in that level's pixels, from 0
  /// to 32,767. A narrower one finds more, but patches that cross the border are slower to
  /// describe.
  int edge = 31;
  /// The level that holds the image itself, from 0 to `levels` - 1. Earlier levels are enlarged,
  /// which finds smaller corners and takes more time and memory.
  int first_level = 0;
  /// The number of points in each of the descriptor's comparisons: 2, 3 or 4. With 3 or 4 a
  /// comparison fills two bits, and the descriptors are matched by Metric::hamming2.
  int wta_k = 2;
  /// The score that decides which corners are kept.
  OrbScore score = OrbScore::harris;
  /// The side of the described patch, in its level's pixels, from 2 to 255. A larger one takes in
  /// more context, and more time. Only 31 has the learned sampling pattern; others get a random
  /// one.
  int patch_size = 31;
  /// FAST's threshold: the contrast that makes a corner, in grey levels from 0 to 255. Raising it
  /// is faster and rejects noise, but leaves faint texture with no keypoints.
  int fast_threshold = 20;
  /// Spreads the keypoints over the image, by taking the best corner of each cell of a grid before
  /// any more from a busy cell. Some weaker corners then replace stronger ones.
  bool spread = false;
  /// Refines positions to a fraction of a pixel, and removes the shift that OpenCV's have on coarse
  /// levels. Use it for geometry, but not where positions must equal OpenCV's.
  bool subpixel = false;
  /// On CUDA, leaves the descriptors in the GPU's memory for Features::device_descriptors(), and
  /// copies them to the host only if it asks. Each Features then holds that memory while it lasts.
  bool keep_on_device = false;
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

/// All but the last two are cv::xfeatures2d::SURF's parameters, with its defaults.
struct SurfOptions {
  /// The determinant of the Hessian that a blob must exceed, on the scale of 8-bit grey: any finite
  /// number from 0. Raising it keeps fewer and stronger blobs, and is faster.
  float hessian_threshold = 100;
  /// The number of octaves, from 1 to 7. Each finds blobs twice as large as the last, for a little
  /// more time.
  int octaves = 4;
  /// The number of filter sizes searched in each octave, from 1 to 8. More sample the scales more
  /// finely and find more blobs, and take longer.
  int layers = 3;
  /// Gives descriptors of 128 floats instead of 64. They are more distinctive, but take twice the
  /// memory and are slower to match.
  bool extended = false;
  /// Skips the orientation (U-SURF), which is faster but suits only a camera that does not roll.
  /// Every angle is then 270.
  bool upright = false;
  /// The most keypoints to keep, strongest first, from 1 to 1,048,576; 0 keeps all. A cap bounds
  /// the time that describing and matching take.
  int max_features = 0;
  /// As OrbOptions::keep_on_device. It saves the most here, where descriptors are large.
  bool keep_on_device = false;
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

/// All but the last three are cv::SIFT's parameters, with its defaults.
struct SiftOptions {
  /// The most keypoints to keep, strongest first, from 1 to 1,048,576; 0 keeps all. The cap is
  /// hard, and counts only keypoints that the mask allows.
  int max_features = 0;
  /// The number of scales searched in each octave, from 1 to 8. More find more keypoints, and take
  /// more time and memory.
  int layers = 3;
  /// What a keypoint's response times `layers` must reach: any finite number from 0. Raising it
  /// keeps fewer and stronger keypoints, and is faster.
  float contrast_threshold = 0.04F;
  /// The greatest ratio of a keypoint's two principal curvatures, from 1 to 1,000,000. Raising it
  /// keeps more keypoints that lie along edges.
  float edge_threshold = 10;
  /// The blur of each octave's first image, in its pixels, from 0.3 to 3.4 whatever `layers` is,
  /// and to 12 with 3 or more. A smaller one finds finer keypoints, and suits a soft image.
  float sigma = 1.6F;
  /// Doubles the image without shifting it. Otherwise positions are a quarter of a pixel too far
  /// right and down, as OpenCV's are. Use it for geometry.
  bool precise_upscale = false;
  /// Gives RootSIFT (Arandjelovic and Zisserman 2012), which matches more reliably. It is scaled
  /// to a length of 512 and rounded, as SIFT is.
  bool root = false;
  /// Searches the doubled image too. Without it, detection is about four times as fast, and misses
  /// the finest keypoints, which are most of them.
  bool upscale = true;
  /// As OrbOptions::keep_on_device. It saves the most here, where descriptors are large.
  bool keep_on_device = false;
};

/// SIFT (Lowe 2004), interchangeable with OpenCV's. It takes images and masks as Orb does.
class Sift {
 public:
  explicit Sift(const Device& device, const SiftOptions& options = {});
  Sift(Sift&& other) noexcept;
  Sift& operator=(Sift&& other) noexcept;
  ~Sift();

  /// Finds and describes keypoints, the strongest first.
  Features detect(const ImageView<std::uint8_t>& image, const ImageView<std::uint8_t>& mask = {});
  Features detect(const ImageView<std::uint16_t>& image, const ImageView<std::uint8_t>& mask = {});

  /// The same as `detect` on each image. Sizes may differ. `masks` is empty or has a view for each
  /// image, which may be an empty one.
  std::vector<Features> detect_batch(std::span<const ImageView<std::uint8_t>> images,
                                     std::span<const ImageView<std::uint8_t>> masks = {});

  /// Describes the given keypoints by their position, size, angle and octave, and keeps their
  /// order. One that is outside the image, on an octave or a layer that it lacks, not finite, or
  /// whose size is not from 0.5 to 512 of its octave's pixels, is listed as undescribed.
  Features describe(const ImageView<std::uint8_t>& image, std::span<const Keypoint> keypoints);
  Features describe(const ImageView<std::uint16_t>& image, std::span<const Keypoint> keypoints);

 private:
  std::unique_ptr<detail::SiftBackend> backend_;
};

}  // namespace saccade
