#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <string>

#include "core/limits.hpp"
#include "io/images/stored_image.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// The size of libtiff's messages.
using Message = std::array<char, 1024>;

/// The first page of a TIFF.
class TiffReader {
 public:
  explicit TiffReader(std::filesystem::path path) : path_(std::move(path)) {
    open();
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
                                              is_plain ? bits / 8 : 1, most_pixels_per_byte());
    if (TIFFIsTiled(tiff_.get()) != 0) {  // A tile may be larger than its image.
      const auto tile_width = field<std::uint32_t>(TIFFTAG_TILEWIDTH);
      const auto tile_height = field<std::uint32_t>(TIFFTAG_TILELENGTH);
      check_file_can_hold(path_, tile_width, tile_height, most_pixels_per_byte());
    }
    image.orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION);
    if (is_plain) {
      copy_samples(image);
    } else {
      convert_samples(image);
    }
    return image;
  }

 private:
  // "m" reads without mapping, which would crash on a file that shrinks meanwhile.
  static constexpr const char* kMode = "rm";

#if TIFFLIB_VERSION >= 20221213
  void open() {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
    tiff_.reset(TIFFOpenExt(path_.c_str(), kMode, options.get()));
  }
#else
  // Before 4.5 the handlers are the whole process's, so others' messages go on to the earlier ones.
  void open() {
    static const TIFFErrorHandler earlier_errors =
        TIFFSetErrorHandler([](const char* module, const char* format, va_list arguments) {
          if (current != nullptr) {
            on_error(nullptr, &current->error_, module, format, arguments);
          } else if (earlier_errors != nullptr) {
            earlier_errors(module, format, arguments);
          }
        });
    static const TIFFErrorHandler earlier_warnings =
        TIFFSetWarningHandler([](const char* module, const char* format, va_list arguments) {
          if (current != nullptr) {
            on_warning(nullptr, current, module, format, arguments);
          } else if (earlier_warnings != nullptr) {
            earlier_warnings(module, format, arguments);
          }
        });
    current = this;
    tiff_.reset(TIFFOpen(path_.c_str(), kMode));
  }

  static inline thread_local TiffReader* current = nullptr;
  std::shared_ptr<void> leave_{nullptr, [](void*) { current = nullptr; }};
#endif

  /// Keeps the first message, which has the cause.
  static int on_error(TIFF* /*tiff*/, void* destination, const char* /*module*/, const char* format,
                      va_list arguments) {
    Message& message = *static_cast<Message*>(destination);
    if (message[0] == '\0') {
      static_cast<void>(std::vsnprintf(message.data(), message.size(), format, arguments));
    }
    return 1;
  }

  /// The JPEG and fax decoders only warn when their data ends early, and make the rest up.
  static int on_warning(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                        va_list arguments) {
    Message message{};
    on_error(nullptr, &message, nullptr, format, arguments);
    if (lower_case(message.data()).find("premature") != std::string::npos) {
      static_cast<TiffReader*>(self)->error_ = message;
      static_cast<TiffReader*>(self)->lost_pixels_ = true;
    }
    return 1;
  }

  void require(bool succeeded) const {
    if (!succeeded || lost_pixels_) {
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

  /// The usual compressions reach a few thousand bytes in one. Others have no useful bound.
  [[nodiscard]] double most_pixels_per_byte() const {
    constexpr double kBestRatio = 4096;
    constexpr std::array kUsual{COMPRESSION_NONE,    COMPRESSION_PACKBITS,      COMPRESSION_LZW,
                                COMPRESSION_DEFLATE, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_JPEG};
    return std::ranges::count(kUsual, field<std::uint16_t>(TIFFTAG_COMPRESSION)) > 0
               ? kBestRatio * 8 / std::max<int>(field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE), 1)
               : HUGE_VAL;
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
    const auto block = allocate_for_decoding(path_, block_bytes);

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
    const auto memory = allocate_for_decoding(path_, pixels * sizeof(std::uint32_t));
    auto* const rgba = reinterpret_cast<std::uint32_t*>(memory.get());
    // Asking for the stored orientation leaves the rows as they are.
    require(TIFFReadRGBAImageOriented(tiff_.get(), image.width, image.height, rgba,
                                      image.orientation, /*stop_on_error=*/1) != 0);
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      for (int channel = 0; channel < image.channels; ++channel) {
        image.bytes[pixel * image.channels + channel] = rgba[pixel] >> (8 * channel);
      }
    }
  }

  std::filesystem::path path_;
  Message error_{};
  bool lost_pixels_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

StoredImage decode_tiff(const std::filesystem::path& path) { return TiffReader(path).read(); }

}  // namespace saccade::detail
