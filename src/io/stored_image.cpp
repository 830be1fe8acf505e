#include "io/stored_image.hpp"

#include <libexif/exif-data.h>

#include <algorithm>

#include "core/limits.hpp"
#include "io/file.hpp"

namespace saccade::detail {

void check_image_limits(const std::filesystem::path& path, std::uint32_t width,
                        std::uint32_t height) {
  if (std::max(width, height) > kMaxImageSide || std::int64_t{width} * height > kMaxImagePixels) {
    throw file_error<LimitExceeded>(
        path, "the image is {}x{}; the limits are {} a side and {} megapixels", width, height,
        kMaxImageSide, kMaxImagePixels / 1'000'000);
  }
}

StoredImage allocate_stored_image(const std::filesystem::path& path, std::uint32_t width,
                                  std::uint32_t height, int channels, int sample_bytes) {
  check_image_limits(path, width, height);
  StoredImage image{static_cast<int>(width), static_cast<int>(height), channels, sample_bytes};
  image.bytes = std::make_unique_for_overwrite<std::uint8_t[]>(image.row_bytes() * height);
  return image;
}

int exif_orientation(std::span<const std::uint8_t> exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(exif.data(), exif.size()), exif_data_unref);
  const ExifEntry* const entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < sizeof(ExifShort)) {
    return kUpright;
  }
  const int code = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  // Some phones write 0 for "unknown".
  return code >= 1 && code <= 8 ? code : kUpright;
}

}  // namespace saccade::detail
