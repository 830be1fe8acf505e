#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <string>

#include "core/limits.hpp"
#include "io/file.hpp"
#include "io/stored_image.hpp"

namespace saccade::detail {
namespace {

/// The size of libtiff's messages.
using Message = std::array<char, 1024>;

/// The first page of a TIFF.
class TiffReader {
 public:
  explicit TiffReader(std::filesystem::path path) : path_(std::move(path)) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_error, &ignored_warning_);
    // "m" reads without mapping, which would crash on a file that shrinks meanwhile.
    tiff_.reset(TIFFOpenExt(path_.c_str(), "rm", options.get()));
    require(tiff_ != nullptr);
  }
  TiffReader(const TiffReader&) = delete;
  TiffReader& operator=(const TiffReader&) = delete;

  StoredImage read() {
    const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const bool is_float = format == SAMPLEFORMAT_IEEEFP && (bits == 32 || bits == 64);
    if (!is_float && (format != SAMPLEFORMAT_UINT || bits > 16)) {
      throw file_error(path_,
                       "the samples are signed, half floats or integers of over 16 bits; save it "
                       "with 8 or 16 bits");
    }
    const int photometric = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    const bool is_grey =
        photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE;
    const int channels = is_grey ? 1 : 3;
    const bool is_plain = (bits == 8 || bits == 16 || is_float) &&
                          field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= channels &&
                          (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_RGB);
    StoredImage image = allocate_stored_image(path_, field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                              field<std::uint32_t>(TIFFTAG_IMAGELENGTH), channels,
                                              is_plain ? bits / 8 : 1);
    image.orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION);
    if (is_plain) {
      copy_samples(image);
    } else {
      convert_samples(image);
    }
    return image;
  }

 private:
  /// Keeps the first message, which has the cause.
  static int on_error(TIFF* /*tiff*/, void* destination, const char* /*module*/, const char* format,
                      va_list arguments) {
    Message& message = *static_cast<Message*>(destination);
    if (message[0] == '\0') {
      static_cast<void>(std::vsnprintf(message.data(), message.size(), format, arguments));
    }
    return 1;
  }

  void require(bool succeeded) const {
    if (!succeeded) {
      throw file_error(path_, "the TIFF is cut short, damaged or of a kind that is not read ({})",
                       error_.data());
    }
  }

  template <class Value>
  [[nodiscard]] Value field(std::uint32_t tag) const {
    Value value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  /// Grey and RGB as stored, since libtiff's conversion drops the low byte and multiplies by alpha.
  /// A block is a tile or a strip, of whole pixels or of one channel.
  void copy_samples(StoredImage& image) {
    TIFF* const tiff = tiff_.get();
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const bool planar = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const std::size_t width = image.width;
    const std::size_t height = image.height;
    const std::size_t block_width = tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
    const std::size_t block_height =
        field<std::uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const std::size_t pixel_bytes = image.channels * image.sample_bytes;
    const std::size_t kept_bytes = planar ? image.sample_bytes : pixel_bytes;
    const std::size_t stored_bytes =
        image.sample_bytes * (planar ? 1 : field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL));
    const tmsize_t block_bytes = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    // No block need be larger than the largest image in 16-bit RGBA.
    require(block_bytes > 0 && block_bytes <= 8 * kMaxImagePixels);
    const auto block = std::make_unique_for_overwrite<std::uint8_t[]>(block_bytes);

    const auto copy_block = [&](std::size_t left, std::size_t top, int plane) {
      require((tiled ? TIFFReadTile(tiff, block.get(), left, top, 0, plane)
                     : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block.get(),
                                            block_bytes)) > 0);
      for (std::size_t y = 0; y < std::min(block_height, height - top); ++y) {
        for (std::size_t x = 0; x < std::min(block_width, width - left); ++x) {
          std::copy_n(&block[(y * block_width + x) * stored_bytes], kept_bytes,
                      image.row(top + y) + (left + x) * pixel_bytes + plane * kept_bytes);
        }
      }
    };
    for (int plane = 0; plane < (planar ? image.channels : 1); ++plane) {
      for (std::size_t top = 0; top < height; top += block_height) {
        for (std::size_t left = 0; left < width; left += block_width) {
          copy_block(left, top, plane);
        }
      }
    }
  }

  /// Palettes, YCbCr, CMYK, white as zero and depths under 8 bits.
  void convert_samples(StoredImage& image) {
    const std::size_t pixels = static_cast<std::size_t>(image.width) * image.height;
    const auto rgba = std::make_unique_for_overwrite<std::uint32_t[]>(pixels);
    // Asking for the stored orientation leaves the rows as they are.
    require(TIFFReadRGBAImageOriented(tiff_.get(), image.width, image.height, rgba.get(),
                                      image.orientation, /*stop_on_error=*/1) != 0);
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      for (int channel = 0; channel < image.channels; ++channel) {
        image.bytes[pixel * image.channels + channel] = rgba[pixel] >> (8 * channel);
      }
    }
  }

  std::filesystem::path path_;
  Message error_{};
  Message ignored_warning_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

StoredImage decode_tiff(const std::filesystem::path& path) { return TiffReader(path).read(); }

}  // namespace saccade::detail
