#include "io/images/depth_image.hpp"

#include <cmath>
#include <cstring>

#include "platform/file.hpp"

namespace saccade::detail {

void check_holds_depth(const std::filesystem::path& path, const StoredImage& image) {
  check_depth_limits(path, image.width, image.height);
  // Renderers write one depth into all three channels.
  bool is_grey = true;
  for (std::size_t index = 0; image.channels == 3 && index < image.sample_count(); index += 3) {
    const float first = image.sample(index);
    is_grey &= !std::isfinite(first) ||
               (first == image.sample(index + 1) && first == image.sample(index + 2));
  }
  if (image.sample_bytes == 1 || !is_grey) {
    throw file_error(path,
                     "the image is {}-bit {}, but depth must be 16-bit or float grey; save the "
                     "sensor's own values, not a picture of them",
                     8 * image.sample_bytes, is_grey ? "grey" : "colour");
  }
}

void copy_depth(const StoredImage& image, std::uint16_t* units) {
  if (image.sample_bytes == 2 && image.channels == 1) {
    std::memcpy(units, image.bytes.get(), image.row_bytes() * image.height);
    return;
  }
  for (std::size_t index = 0; index < image.sample_count(); index += image.channels) {
    const float value = image.sample(index);
    *units++ = value > 0 && value < UINT16_MAX ? static_cast<std::uint16_t>(value) : 0;
  }
}

void copy_depth(const StoredImage& image, float depth_scale, float* metres) {
  // This is how the kernels scale integers, so whole numbers give the same metres either way.
  const float metres_per_unit = 1 / depth_scale;
  for (std::size_t index = 0; index < image.sample_count(); index += image.channels)
    *metres++ = image.sample(index) * metres_per_unit;
}

}  // namespace saccade::detail
