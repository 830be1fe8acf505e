// What the decoders of stills give: a file's pixels before they are scaled, turned or made grey.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace saccade::detail {

/// EXIF's and TIFF's code for an image that is stored as it is shown. The others are 2 to 8.
inline constexpr int kUpright = 1;

struct StoredImage {
  int width = 0;
  int height = 0;
  int channels = 1;      ///< 1 for grey, 3 for RGB.
  int sample_bytes = 1;  ///< 1 or 2, or 4 or 8 for floats, in the host's byte order.
  int orientation = kUpright;
  std::unique_ptr<std::uint8_t[]> bytes;  ///< Row by row, with no padding.

  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(width) * channels * sample_bytes;
  }
  [[nodiscard]] std::uint8_t* row(std::size_t y) const { return bytes.get() + y * row_bytes(); }
};

/// Each throws LimitExceeded for a size past its limits.
void check_image_limits(const std::filesystem::path& path, std::uint32_t width,
                        std::uint32_t height);
void check_depth_limits(const std::filesystem::path& path, int width, int height);

/// Throws BadFile if the file is too short for that many pixels, however well they are compressed.
void check_file_can_hold(const std::filesystem::path& path, std::uint32_t width,
                         std::uint32_t height, double most_pixels_per_byte);

/// The memory is left untouched, so a header that promises more than its file holds costs nothing.
/// Throws DeviceFailure, naming the file, if there is not enough.
std::unique_ptr<std::uint8_t[]> allocate_for_decoding(const std::filesystem::path& path,
                                                      std::size_t bytes);

/// First checks the limits, and that the file can hold the image.
StoredImage allocate_stored_image(const std::filesystem::path& path, std::uint32_t width,
                                  std::uint32_t height, int channels, int sample_bytes,
                                  double most_pixels_per_byte);

/// The orientation in an EXIF block that starts with "Exif\0\0"; kUpright if there is none.
int exif_orientation(std::span<const std::uint8_t> exif);

/// Each drops alpha and looks palettes up.
StoredImage decode_jpeg(const std::filesystem::path& path);
StoredImage decode_png(const std::filesystem::path& path);
StoredImage decode_tiff(const std::filesystem::path& path);

}  // namespace saccade::detail
