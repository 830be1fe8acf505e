#include "io/images/stored_image.hpp"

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

// The libraries for EXIF are under licences that a wheel should not bundle, and one tag is needed.
int exif_orientation(std::span<const std::uint8_t> exif) {
  constexpr std::size_t kPrefixBytes = 6;
  constexpr std::size_t kEntryBytes = 12;
  constexpr std::size_t kOrientationTag = 0x112;
  constexpr std::size_t kShortType = 3;
  if (exif.size() <= kPrefixBytes) return kUpright;
  const std::span tiff = exif.subspan(kPrefixBytes);
  // A number that lies past the end reads as 0.
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t byte = 0; byte < bytes && at + bytes <= tiff.size(); ++byte)
      value = value << 8U | tiff[at + (tiff[0] == 'M' ? byte : bytes - 1 - byte)];
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t index = 0; index < number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * kEntryBytes;
    if (number(entry, 2) != kOrientationTag || number(entry + 2, 2) != kShortType) continue;
    const std::size_t code = number(entry + 8, 2);
    // Some phones write 0 for "unknown".
    return code >= 1 && code <= 8 ? static_cast<int>(code) : kUpright;
  }
  return kUpright;
}

}  // namespace saccade::detail
