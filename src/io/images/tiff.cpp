#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <string>

#include "core/limits.hpp"
#include "io/images/samples.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// The size of libtiff's messages.
using Message = std::array<char, 1024>;

/// Converts the sample that starts at a bit of the row. Packed ones have their high bit first.
void unpack(const SampleType& type, const std::uint8_t* row, std::size_t first_bit,
            std::size_t bits, std::uint8_t* to) {
  if (bits % 8 == 0) return type.convert(row + first_bit / 8, to);
  std::uint16_t value = 0;
  for (std::size_t bit = first_bit; bit < first_bit + bits; ++bit)
    value = value << 1U | (row[bit / 8] >> (7 - bit % 8) & 1U);
  std::memcpy(to, &value, type.bytes);
}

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
    const SampleType type = sample_type();
    const int channels = stored_channels();
    StoredImage image = allocate_stored_image(
        path_, field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
        channels > 0 ? channels : 3, channels > 0 ? type.stored_bytes() : 1,
        most_pixels_per_byte());
    if (TIFFIsTiled(tiff_.get()) != 0) {  // A tile may be larger than its image.
      const auto tile_width = field<std::uint32_t>(TIFFTAG_TILEWIDTH);
      const auto tile_height = field<std::uint32_t>(TIFFTAG_TILELENGTH);
      check_file_can_hold(path_, tile_width, tile_height, most_pixels_per_byte());
    }
    image.orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION);
    if (channels == 0) {
      convert_samples(image);
      return image;
    }
    image.has_whole_numbers = type.kind != SampleType::Kind::floating_point;
    copy_samples(type, image);
    if (photometric() == PHOTOMETRIC_PALETTE) return look_up_palette(image);
    if (photometric() == PHOTOMETRIC_SEPARATED) return mix_inks(image);
    if (photometric() == PHOTOMETRIC_MINISWHITE || bits() < 8) rescale(image);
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

  [[nodiscard]] int bits() const { return field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE); }
  [[nodiscard]] int photometric() const { return field<std::uint16_t>(TIFFTAG_PHOTOMETRIC); }
  [[nodiscard]] float largest_value() const { return std::ldexp(1.0F, bits()) - 1; }

  /// Samples that fill no whole bytes are unpacked to this.
  [[nodiscard]] SampleType sample_type() const {
    using enum SampleType::Kind;
    const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const bool is_whole = bits() == 8 || bits() == 16 || bits() == 32 || bits() == 64;
    if (format == SAMPLEFORMAT_IEEEFP && is_whole && bits() > 8)
      return {floating_point, bits() / 8};
    if (format == SAMPLEFORMAT_INT && is_whole) return {signed_integer, bits() / 8};
    // Files from before TIFF 6 have no type.
    if ((format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) &&
        (is_whole || (bits() > 0 && bits() < 16))) {
      return {unsigned_integer, (bits() + 7) / 8};
    }
    throw file_error(path_, "the samples are complex, or have {} bits; save it with 8 or 16",
                     bits());
  }

  /// How many of a pixel's samples are read; 0 if libtiff must convert them.
  [[nodiscard]] int stored_channels() const {
    const bool is_usual = sample_type().stored_bytes() <= 2;
    int channels = 0;
    if (photometric() == PHOTOMETRIC_MINISBLACK || photometric() == PHOTOMETRIC_MINISWHITE ||
        (photometric() == PHOTOMETRIC_PALETTE && is_usual)) {
      channels = 1;
    }
    if (photometric() == PHOTOMETRIC_RGB) channels = 3;
    if (photometric() == PHOTOMETRIC_SEPARATED && is_usual) channels = 4;
    return field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= channels ? channels : 0;
  }

  [[nodiscard]] StoredImage color_like(const StoredImage& image) const {
    StoredImage color = allocate_stored_image(path_, image.width, image.height, 3, 1, HUGE_VAL);
    color.orientation = image.orientation;
    return color;
  }

  [[nodiscard]] StoredImage look_up_palette(const StoredImage& indices) const {
    std::array<std::uint16_t*, 3> tables{};
    auto& [reds, greens, blues] = tables;
    require(TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &reds, &greens, &blues) != 0);
    // Old files have bytes in their tables.
    const bool has_bytes = std::ranges::all_of(tables, [&](const std::uint16_t* table) {
      return *std::max_element(table, table + (1U << bits())) <= UINT8_MAX;
    });
    StoredImage color = color_like(indices);
    for (std::size_t index = 0; index < color.sample_count(); ++index) {
      const auto entry = static_cast<std::size_t>(indices.sample(index / 3));
      color.bytes[index] = tables[index % 3][entry] >> (has_bytes ? 0U : 8U);
    }
    return color;
  }

  [[nodiscard]] StoredImage mix_inks(const StoredImage& inks) const {
    StoredImage color = color_like(inks);
    const auto paper = [&, full = largest_value()](std::size_t index) {
      return 1 - inks.sample(index) / full;
    };
    for (std::size_t index = 0; index < color.sample_count(); ++index) {
      const std::size_t pixel = index / 3 * 4;
      color.bytes[index] = std::lround(255 * paper(pixel + index % 3) * paper(pixel + 3));
    }
    return color;
  }

  /// Makes 0 black, and stretches samples of under 8 bits to bytes.
  void rescale(StoredImage& image) const {
    const bool is_inverted = photometric() == PHOTOMETRIC_MINISWHITE;
    const float largest = image.sample_bytes <= 2 ? largest_value() : 0;
    const float gain = bits() < 8 ? 255 / largest : 1;
    for (std::size_t index = 0; index < image.sample_count(); ++index) {
      const float value =
          gain * (is_inverted ? largest - image.sample(index) : image.sample(index));
      const auto whole = static_cast<std::uint16_t>(largest > 0 ? std::lround(value) : 0);
      std::memcpy(&image.bytes[index * image.sample_bytes],
                  largest > 0 ? static_cast<const void*>(&whole) : &value, image.sample_bytes);
    }
  }

  /// The usual compressions reach a few thousand bytes in one. Others have no useful bound.
  [[nodiscard]] double most_pixels_per_byte() const {
    constexpr double kBestRatio = 4096;
    constexpr std::array kUsual{COMPRESSION_NONE,    COMPRESSION_PACKBITS,      COMPRESSION_LZW,
                                COMPRESSION_DEFLATE, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_JPEG};
    return std::ranges::count(kUsual, field<std::uint16_t>(TIFFTAG_COMPRESSION)) > 0
               ? kBestRatio * 8 / bits()
               : HUGE_VAL;
  }

  /// Samples are read as stored, since libtiff's conversion drops the low byte and multiplies by
  /// alpha. A block is a tile or a strip, of whole pixels or of one channel.
  void copy_samples(const SampleType& type, StoredImage& image) {
    TIFF* const tiff = tiff_.get();
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const bool planar = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const std::size_t width = image.width;
    const std::size_t height = image.height;
    const std::size_t block_width = tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
    const std::size_t block_height =
        field<std::uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const std::size_t kept = planar ? 1 : image.channels;
    const std::size_t stored = planar ? 1 : field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const std::size_t sample_bits = bits();
    const std::size_t row_bytes = (block_width * stored * sample_bits + 7) / 8;
    const tmsize_t block_bytes = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    // No block need be larger than the largest image in 16-bit RGBA.
    require(block_bytes > 0 && block_bytes <= 8 * kMaxImagePixels);
    const auto block = allocate_for_decoding(path_, block_bytes);

    const auto copy_block = [&](std::size_t left, std::size_t top, int plane) {
      require((tiled ? TIFFReadTile(tiff, block.get(), left, top, 0, plane)
                     : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block.get(),
                                            block_bytes)) > 0);
      const std::size_t rows = std::min(block_height, height - top);
      const std::size_t columns = std::min(block_width, width - left);
      require(rows * row_bytes <= static_cast<std::size_t>(block_bytes));
      for (std::size_t y = 0; y < rows; ++y) {
        const std::uint8_t* from = &block[y * row_bytes];
        std::uint8_t* to = image.row(top + y) + left * image.channels * image.sample_bytes;
        if (sample_bits == 8U * image.sample_bytes && type.bytes <= 2 && stored == kept &&
            !planar) {
          std::copy_n(from, columns * kept * type.bytes, to);
          continue;
        }
        for (std::size_t x = 0; x < columns; ++x) {
          for (std::size_t channel = 0; channel < kept; ++channel) {
            unpack(type, from, (x * stored + channel) * sample_bits, sample_bits,
                   to + (x * image.channels + plane + channel) * image.sample_bytes);
          }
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

  /// YCbCr, CIELAB and the like.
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
