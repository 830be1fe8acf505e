// Disparities in Middlebury's PFM and in KITTI's PNG.
#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "imgproc/views.hpp"
#include "io/images/stored_image.hpp"
#include "io/text/text_table.hpp"
#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace {

constexpr float kKittiStepsPerPixel = 256;

void write_kitti(const std::filesystem::path& path, const ImageView<float>& disparity) {
  Image<std::uint16_t> image(disparity.width, disparity.height);
  for (int y = 0; y < disparity.height; ++y) {
    std::transform(
        detail::row_of(disparity, y), detail::row_of(disparity, y) + disparity.width, &image(0, y),
        [&](float pixels) -> std::uint16_t {
          if (!std::isfinite(pixels)) return 0;
          const float stored = std::round(pixels * kKittiStepsPerPixel);
          if (stored < 0 || stored > UINT16_MAX) {
            throw detail::file_error<LimitExceeded>(
                path, "a disparity is {:.6g} px, and KITTI's PNG holds 0 to 256; use .pfm", pixels);
          }
          // A disparity of 0 must not become a hole.
          return static_cast<std::uint16_t>(std::max(stored, 1.0F));
        });
  }
  write_png(path, image.view());
}

}  // namespace

Image<float> read_disparity(const std::filesystem::path& path) {
  const detail::StoredImage stored = detail::decode_still(path);
  if (stored.channels != 1 || stored.sample_bytes == 1)
    throw detail::file_error(path, "this is a picture; disparities are a PFM or a 16-bit grey PNG");
  Image<float> disparity(stored.width, stored.height);
  for (std::size_t index = 0; index < disparity.size(); ++index) {
    const float value = stored.sample(index);
    const bool is_hole = stored.has_whole_numbers ? value == 0 : !std::isfinite(value);
    disparity.data()[index] =
        is_hole ? INFINITY : value / (stored.has_whole_numbers ? kKittiStepsPerPixel : 1);
  }
  return disparity;
}

void write_disparity(const std::filesystem::path& path, const ImageView<float>& disparity) {
  detail::check_image(disparity, "disparity", Backend::cpu);
  if (detail::ends_with_in_any_case(path.native(), ".png")) return write_kitti(path, disparity);
  detail::OutputFile file(path);
  // The negative scale says little-endian, and the bottom row comes first.
  file.write(fmt::format("Pf\n{} {}\n-1\n", disparity.width, disparity.height));
  for (int y = disparity.height - 1; y >= 0; --y) {
    file.write({reinterpret_cast<const char*>(detail::row_of(disparity, y)),
                sizeof(float) * disparity.width});
  }
  file.commit();
}

}  // namespace saccade
