#include "io/images/stored_image.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <new>
#include <system_error>

#include "core/limits.hpp"
#include "platform/file.hpp"

namespace saccade::detail {

void check_image_limits(const std::filesystem::path& path, std::uint32_t width,
                        std::uint32_t height) {
  if (std::max(width, height) > kMaxImageSide || std::int64_t{width} * height > kMaxImagePixels) {
    throw file_error<LimitExceeded>(
        path, "the image is {}x{}; the limits are {} a side and {} megapixels", width, height,
        kMaxImageSide, kMaxImagePixels / 1'000'000);
  }
}

void check_depth_limits(const std::filesystem::path& path, int width, int height) {
  if (std::max(width, height) > kMaxDepthSide) {
    throw file_error<LimitExceeded>(path, "the image is {}x{}; the limit for depth is {} a side",
                                    width, height, kMaxDepthSide);
  }
}

void check_file_can_hold(const std::filesystem::path& path, std::uint32_t width,
                         std::uint32_t height, double most_pixels_per_byte) {
  std::error_code has_no_length;  // As a pipe has none.
  const std::uintmax_t bytes = std::filesystem::file_size(path, has_no_length);
  if (!has_no_length && static_cast<double>(width) * height > most_pixels_per_byte * bytes) {
    throw file_error(path, "the file is cut short or damaged: {} bytes cannot hold {}x{} pixels",
                     bytes, width, height);
  }
}

std::unique_ptr<std::uint8_t[]> allocate_for_decoding(const std::filesystem::path& path,
                                                      std::size_t bytes) {
  try {
    return std::make_unique_for_overwrite<std::uint8_t[]>(bytes);
  } catch (const std::bad_alloc&) {
    throw file_error<DeviceFailure>(path, "out of memory: its header calls for {} MB",
                                    bytes >> 20U);
  }
}

StoredImage allocate_stored_image(const std::filesystem::path& path, std::uint32_t width,
                                  std::uint32_t height, int channels, int sample_bytes,
                                  double most_pixels_per_byte) {
  check_image_limits(path, width, height);
  check_file_can_hold(path, width, height, most_pixels_per_byte);
  StoredImage image{static_cast<int>(width), static_cast<int>(height), channels, sample_bytes};
  image.bytes = allocate_for_decoding(path, image.row_bytes() * height);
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
