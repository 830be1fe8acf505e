// Depth from two cameras side by side.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade {

/// Two calibrated cameras, whose frames have one size. They are rectified already if neither has
/// distortion, they share fx, fy and cy, and the right one is only moved along x.
struct StereoRig {
  Camera left;
  Camera right;
  /// It is in metres, as cv::stereoCalibrate's R and T: the translation is about (-baseline, 0, 0).
  /// A baseline outside 2 mm to 4 m is taken to be in the wrong units.
  Pose right_from_left;

  friend bool operator==(const StereoRig&, const StereoRig&) = default;
};

/// Two images that were taken together. It and its copies keep the pixels alive.
struct StereoPair {
  ImageView<std::uint8_t> left;
  ImageView<std::uint8_t> right;
  /// This owns the pixels.
  std::shared_ptr<const void> storage;
};

namespace detail {
class RectifierBackend;
class StereoBackend;
}  // namespace detail

/// Resamples a rig's images so that each point of the scene is on one row in both. They keep their
/// size, and are cropped to what both cameras see. One thread at a time may use it.
class StereoRectifier {
 public:
  /// Throws InvalidArgument if the cameras are swapped, one is above the other, or the baseline is
  /// in the wrong units.
  StereoRectifier(const Device& device, const StereoRig& rig);
  StereoRectifier(StereoRectifier&& other) noexcept;
  StereoRectifier& operator=(StereoRectifier&& other) noexcept;
  ~StereoRectifier();

  /// The rig that rectify()'s images seem to come from.
  [[nodiscard]] const StereoRig& rig() const;
  /// The rotation from the real left camera's frame to that rig's.
  [[nodiscard]] const Pose& rectified_from_left() const;

  /// The result is in host memory, and has the same bits on every back end.
  [[nodiscard]] StereoPair rectify(const ImageView<std::uint8_t>& left,
                                   const ImageView<std::uint8_t>& right);

 private:
  std::unique_ptr<detail::RectifierBackend> backend_;
};

struct StereoOptions {
  /// Disparities from 0 up to this are found, in pixels, from 2 to 512. It is the focal length
  /// times the baseline over the least depth. Time and memory grow with it, in steps of 64.
  int max_disparity = 128;
  /// Pixels whose confidence is under this become holes, from 0 to 255. Raising it trades density
  /// for fewer wrong pixels.
  int min_confidence = 0;
  /// Whether match() gives each hole the farther of the disparities beside it in its row. Those are
  /// guesses, and their confidence stays 0.
  bool fill_holes = false;
  /// Whether match() looks for the cause when few pixels match, and in its first pair. It throws
  /// InvalidArgument if the images are swapped, or their rows are over 2 pixels apart.
  bool check_images = true;
};

/// The left image's disparities, in host memory. It and its copies keep the pixels alive.
struct Disparity {
  /// How far to the left each pixel lies in the right image, in steps of 1/64 pixel. A hole is
  /// infinity.
  ImageView<float> pixels;
  /// It is 0 for a hole, and otherwise from 1 to 255. It is not a probability.
  ImageView<std::uint8_t> confidence;
  /// The share of the pixels that were matched, from 0 to 1.
  float valid_share = 0;
  /// It is empty, or a sentence about something doubtful in the images.
  std::string warning;
  /// This owns the pixels.
  std::shared_ptr<const void> storage;
};

/// Metres along the left camera's axis, with 0 for a hole. It and its copies keep the pixels alive.
struct StereoDepth {
  /// On CUDA they are in the GPU's memory, where Slam and TsdfVolume read them.
  ImageView<float> metres;
  /// This owns the pixels.
  std::shared_ptr<const void> storage;
};

/// Census and semi-global matching of rectified images, which have at most 8,192 pixels a side. It
/// is integer throughout, so every back end gives the same bits. One thread at a time may use it.
class StereoMatcher {
 public:
  explicit StereoMatcher(const Device& device, const StereoOptions& options = {});
  StereoMatcher(StereoMatcher&& other) noexcept;
  StereoMatcher& operator=(StereoMatcher&& other) noexcept;
  ~StereoMatcher();

  [[nodiscard]] Disparity match(const ImageView<std::uint8_t>& left,
                                const ImageView<std::uint8_t>& right);

  /// The same as depth, with no filling and no check of the images. `rig` must be rectified.
  [[nodiscard]] StereoDepth depth(const ImageView<std::uint8_t>& left,
                                  const ImageView<std::uint8_t>& right, const StereoRig& rig);

 private:
  std::unique_ptr<detail::StereoBackend> backend_;
};

}  // namespace saccade
