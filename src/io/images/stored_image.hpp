// What the decoders of stills give: a file's pixels before they are scaled, turned or made grey.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "platform/file.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// EXIF's and TIFF's code for an image that is stored as it is shown. The others are 2 to 8.
inline constexpr int kUpright = 1;

struct StoredImage {
  int width = 0;
  int height = 0;
  int channels = 1;      ///< 1 for grey, 3 for RGB.
  int sample_bytes = 1;  ///< 1 or 2, or 4 for floats, in the host's byte order.
  int orientation = kUpright;
  std::unique_ptr<std::uint8_t[]> bytes;  ///< Row by row, with no padding.
  bool has_whole_numbers = true;          ///< Signed and wide integers are kept as floats.

  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(width) * channels * sample_bytes;
  }
  [[nodiscard]] std::uint8_t* row(std::size_t y) const { return bytes.get() + y * row_bytes(); }
  [[nodiscard]] std::size_t sample_count() const {
    return static_cast<std::size_t>(width) * height * channels;
  }
  [[nodiscard]] float sample(std::size_t index) const {
    const auto load = [&](auto value) {
      std::memcpy(&value, &bytes[index * sizeof(value)], sizeof(value));
      return static_cast<float>(value);
    };
    if (sample_bytes == 1) return bytes[index];
    return sample_bytes == 2 ? load(std::uint16_t{}) : load(float{});
  }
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

/// Each drops alpha and looks palettes up. Where the open file is given, the path is for errors.
StoredImage decode_jpeg(const std::filesystem::path& path, File file);
StoredImage decode_png(const std::filesystem::path& path, File file);
StoredImage decode_tiff(const std::filesystem::path& path);
StoredImage decode_netpbm(const std::filesystem::path& path);
StoredImage decode_npy(const std::filesystem::path& path);

struct RareFormat {
  std::string_view name;
  const char* demuxer;  ///< It is ffmpeg's.
};
/// By a file's first few dozen bytes.
std::optional<RareFormat> rare_format_of(std::string_view start);
StoredImage decode_rare_format(const std::filesystem::path& path, const RareFormat& format);

/// Picks one of those by the file's first bytes, since names often lie.
StoredImage decode_still(const std::filesystem::path& path);

/// The image in 8-bit colour, turned as its orientation says.
Image<Rgb> upright_color(StoredImage image);

}  // namespace saccade::detail
