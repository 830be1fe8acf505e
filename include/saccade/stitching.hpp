// Joins overlapping images into one.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/image.hpp"

namespace saccade {

namespace detail {
class LinkFinder;
}

/// The surface that the images are laid on.
enum class Projection {
  /// Whichever of the two fits the images.
  automatic,
  /// A plane suits tiles, scans and views of anything flat. It keeps the scale of its middle image.
  flat,
  /// A sphere, drawn by longitude and latitude, suits photographs that were taken from one place.
  spherical,
};

/// Why an image is not in the mosaic.
enum class LeftOutReason {
  /// It is under 32 pixels wide or high.
  too_small,
  /// It has no texture.
  blank,
  /// It has the same pixels as an earlier image.
  duplicate,
  /// It overlaps none of the placed images for certain.
  no_overlap,
};

/// "auto", "flat" or "spherical".
std::string_view to_string(Projection projection);
/// A phrase for users, such as "it is blank".
std::string_view to_string(LeftOutReason reason);

struct StitchOptions {
  Projection projection = Projection::automatic;
  /// Gives each image the gains that make its overlaps agree, and spreads what difference is left
  /// over them. Without it, pixels away from the seams keep their values.
  bool even_exposure = true;
  /// The seed of the random samples may be any value. The same seed, input and device give the same
  /// bits.
  std::uint32_t seed = 0;
};

struct LeftOutImage {
  /// Its place among the images that were given.
  int index = 0;
  LeftOutReason reason = LeftOutReason::no_overlap;
};

struct Mosaic {
  /// It is black where no image reaches, and empty if no two images overlap.
  Image<Rgb> image;
  /// It is 255 where an image reaches, and 0 elsewhere.
  Image<std::uint8_t> mask;
  /// The projection that was used.
  Projection projection = Projection::flat;
  /// The indices of the images that it shows, in ascending order.
  std::vector<int> placed;
  /// For a flat mosaic, each placed image's matrix from its pixels to the mosaic's, row by row.
  std::vector<std::array<double, 9>> homographies;
  /// All other images, in their order.
  std::vector<LeftOutImage> left_out;
  /// The median distance by which overlapping images disagree, in their pixels. More than one or
  /// two means parallax, a lens's distortion or the wrong projection.
  double residual = 0;
};

/// Finds which images overlap, places them all together, evens out their exposure, chooses seams
/// and blends. One thread at a time may use it.
class Stitcher {
 public:
  explicit Stitcher(const Device& device, const StitchOptions& options = {});
  Stitcher(Stitcher&& other) noexcept;
  Stitcher& operator=(Stitcher&& other) noexcept;
  ~Stitcher();

  /// Stitches the largest group of overlapping images, out of 2 to 1,000 in host memory, in any
  /// order. A mosaic over 32,767 pixels a side or 2^28 in all throws LimitExceeded.
  [[nodiscard]] Mosaic stitch(std::span<const ImageView<Rgb>> images);

 private:
  Device device_;
  StitchOptions options_;
  std::unique_ptr<detail::LinkFinder> finder_;
};

}  // namespace saccade
