// On Kinect frames libpng 1.6 decodes 5 to 25% faster than libspng 0.7.
#include "io/images/png.hpp"

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csetjmp>
#include <new>
#include <string>
#include <vector>

#include "io/images/png_depth_rows.hpp"
#include "io/images/stored_image.hpp"
#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

/// zlib's fastest level. Sensor noise and shading gain little from the slower ones, or from
/// searching for matches and filters, which takes longer than a GPU does for a short scan.
constexpr int kCompressionLevel = 1;
/// Deflate's longest match, of 258 bytes, takes at least two bits.
constexpr double kMostBitsPerDeflatedByte = 8 * 258 * 4;

/// Owns libpng's state, and turns its errors, which arrive by longjmp, into return values.
class Codec {
 public:
  enum class Direction { read, write };

  explicit Codec(Direction direction)
      : direction_(direction),
        png_((direction == Direction::read ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { destroy(); }

  /// Whether `calls(png, info)` ran to its end. It must hold no local that has a destructor.
  template <class Calls>
  [[nodiscard]] bool attempt(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) {
      return false;
    }
    calls(png_, info_);
    return true;
  }

  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    static_cast<Codec*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  void destroy() {
    if (direction_ == Direction::read) {
      png_destroy_read_struct(&png_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&png_, &info_);
    }
  }

  Direction direction_;
  std::string error_;
  png_structp png_;
  png_infop info_;
};

/// PNG stores the high byte first.
void use_host_byte_order(png_structp png) {
  if constexpr (std::endian::native == std::endian::little) {
    png_set_swap(png);
  }
}

std::string_view colour_type_name(int colour_type) {
  if (colour_type == PNG_COLOR_TYPE_GRAY) {
    return "grey";
  }
  return colour_type == PNG_COLOR_TYPE_GRAY_ALPHA ? "grey with alpha" : "colour";
}

template <class Pixel>
std::string encode(const std::filesystem::path& path, const ImageView<Pixel>& image, int bit_depth,
                   int colour_type) {
  const std::size_t row_bytes = sizeof(Pixel) * image.width;
  const std::size_t stride = image.stride_bytes != 0 ? image.stride_bytes : row_bytes;
  if (image.data == nullptr || image.width < 1 || image.height < 1 || stride < row_bytes ||
      image.memory != Memory::host) {
    throw file_error<InvalidArgument>(
        path, "cannot write {}x{} pixels with a stride of {} bytes: give whole rows in host memory",
        image.width, image.height, stride);
  }
  // Encoding to memory keeps the file's exceptions out of libpng's frames.
  std::string bytes;
  Codec codec(Codec::Direction::write);
  const bool encoded = codec.attempt([&](png_structp png, png_infop info) {
    const auto append = [](png_structp writer, png_bytep data, std::size_t size) {
      static_cast<std::string*>(png_get_io_ptr(writer))->append(data, data + size);
    };
    png_set_write_fn(png, &bytes, append, [](png_structp) {});
    png_set_compression_level(png, kCompressionLevel);
    png_set_compression_strategy(png, Z_RLE);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_IHDR(png, info, image.width, image.height, bit_depth, colour_type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    use_host_byte_order(png);
    for (int y = 0; y < image.height; ++y) {
      png_write_row(png, reinterpret_cast<png_const_bytep>(image.data) + stride * y);
    }
    png_write_end(png, nullptr);
  });
  if (!encoded) {
    throw file_error<InvalidArgument>(path, "cannot be encoded: {}", codec.error());
  }
  return bytes;
}

template <class Pixel>
void write_image(const std::filesystem::path& path, const ImageView<Pixel>& image, int bit_depth,
                 int colour_type) {
  const std::string bytes = encode(path, image, bit_depth, colour_type);
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace

/// A PNG whose header has been read.
class PngReader {
 public:
  PngReader(std::filesystem::path path, File file)
      : path_(std::move(path)), file_(std::move(file)) {
    std::array<png_byte, 8> signature{};
    const std::size_t count = std::fread(signature.data(), 1, signature.size(), file_.get());
    if (count == 0) {
      throw file_error(path_, "the file is empty");
    }
    if (png_sig_cmp(signature.data(), 0, count) != 0) {
      throw file_error(path_, "this is not a PNG file; depth frames must be 16-bit grey PNG");
    }
    run([&](png_structp png, png_infop info) {
      png_set_read_fn(png, this, read_bytes);
      png_set_sig_bytes(png, static_cast<int>(count));
      // Our own limits have the better messages. Of the ancillary chunks only EXIF matters.
      png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                  reinterpret_cast<png_const_bytep>("eXIf"), 1);
      png_read_info(png, info);
      width_ = static_cast<int>(png_get_image_width(png, info));
      height_ = static_cast<int>(png_get_image_height(png, info));
      bit_depth_ = png_get_bit_depth(png, info);
      pixel_bits_ = bit_depth_ * png_get_channels(png, info);
      colour_type_ = png_get_color_type(png, info);
      interlaced_ = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    });
  }

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] int bit_depth() const { return bit_depth_; }
  [[nodiscard]] int colour_type() const { return colour_type_; }
  [[nodiscard]] double most_pixels_per_byte() const {
    return kMostBitsPerDeflatedByte / pixel_bits_;
  }

  /// Fills rows of grey or RGB, with 8 bits a sample unless the file has 16. Call it once.
  void decode(void* pixels) {
    run([&](png_structp png, png_infop info) {
      use_host_byte_order(png);
      png_set_expand(png);
      png_set_strip_alpha(png);
      const int passes = png_set_interlace_handling(png);
      png_read_update_info(png, info);
      const std::size_t row_bytes = png_get_rowbytes(png, info);
      for (int pass = 0; pass < passes; ++pass) {
        for (int y = 0; y < height_; ++y) {
          png_read_row(png, static_cast<png_bytep>(pixels) + y * row_bytes, nullptr);
        }
      }
      png_read_end(png, info);
    });
  }

  /// The same for 16-bit grey, but faster.
  void decode_depth(std::uint16_t* pixels) {
    if (interlaced_) {
      decode(pixels);
      return;
    }
    // png_read_info() stops after the header of the first chunk of pixels.
    const std::string_view fault =
        read_png_depth_rows(file_.get(), last_bytes_, width_, height_, pixels);
    if (!fault.empty()) {
      fail(fault);
    }
  }

  /// Call it after decode(), since EXIF may follow the pixels.
  int orientation() {
    png_uint_32 size = 0;
    png_bytep data = nullptr;
    run([&](png_structp png, png_infop info) { png_get_eXIf_1(png, info, &size, &data); });
    std::vector<std::uint8_t> exif{'E', 'x', 'i', 'f', 0, 0};
    std::copy_n(data, size, std::back_inserter(exif));
    return exif_orientation(exif);
  }

 private:
  static void read_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    auto& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
    if (std::fread(bytes, 1, count, reader.file_.get()) != count) {
      png_error(png, "reading failed");
    }
    PngChunkHeader& last = reader.last_bytes_;
    const std::size_t fresh = std::min(count, last.size());
    std::shift_left(last.begin(), last.end(), static_cast<std::ptrdiff_t>(fresh));
    std::copy_n(bytes + count - fresh, fresh, last.end() - fresh);
  }

  template <class Calls>
  void run(const Calls& calls) {
    if (!codec_.attempt(calls)) {
      fail(codec_.error());
    }
  }

  [[noreturn]] void fail(std::string_view cause) const {
    if (std::feof(file_.get()) != 0) {
      throw file_error(path_, "the file is cut short after {} bytes", std::ftell(file_.get()));
    }
    throw file_error(path_, "the PNG is damaged ({})", cause);
  }

  std::filesystem::path path_;
  File file_;
  Codec codec_{Codec::Direction::read};
  int width_ = 0;
  int height_ = 0;
  int bit_depth_ = 0;
  int pixel_bits_ = 0;
  int colour_type_ = 0;
  bool interlaced_ = false;
  PngChunkHeader last_bytes_{};
};

StoredImage decode_png(const std::filesystem::path& path, File file) {
  PngReader png(path, std::move(file));
  StoredImage image = allocate_stored_image(
      path, png.width(), png.height(), (png.colour_type() & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1,
      png.bit_depth() == 16 ? 2 : 1, png.most_pixels_per_byte());
  png.decode(image.bytes.get());
  image.orientation = png.orientation();
  return image;
}

std::string encode_png(const Image<Rgb>& image) {
  return encode("the picture", image.view(), 8, PNG_COLOR_TYPE_RGB);
}

void write_deep_png(const std::filesystem::path& path, const Image<DeepRgb>& image) {
  write_image(path, image.view(), 16, PNG_COLOR_TYPE_RGB);
}

DepthPng::DepthPng(const std::filesystem::path& path, File file)
    : reader_(std::make_unique<PngReader>(path, std::move(file))) {
  check_depth_limits(path, width(), height());
  if (reader_->bit_depth() != 16 || reader_->colour_type() != PNG_COLOR_TYPE_GRAY) {
    throw file_error(path,
                     "the image is {}-bit {}, but depth must be 16-bit grey; save the sensor's "
                     "own values, not a picture of them",
                     reader_->bit_depth(), colour_type_name(reader_->colour_type()));
  }
  // A recording's buffers are sized by its first header, before any pixel is read.
  check_file_can_hold(path, width(), height(), reader_->most_pixels_per_byte());
}

DepthPng::~DepthPng() = default;
int DepthPng::width() const { return reader_->width(); }
int DepthPng::height() const { return reader_->height(); }
void DepthPng::decode(std::uint16_t* pixels) { reader_->decode_depth(pixels); }

}  // namespace detail

Image<std::uint16_t> read_depth_png(const std::filesystem::path& path) {
  detail::DepthPng png(path, detail::open_for_reading(path));
  Image<std::uint16_t> depth(png.width(), png.height());
  png.decode(depth.data());
  return depth;
}

void write_png(const std::filesystem::path& path, const ImageView<std::uint8_t>& image) {
  detail::write_image(path, image, 8, PNG_COLOR_TYPE_GRAY);
}

void write_png(const std::filesystem::path& path, const ImageView<std::uint16_t>& image) {
  detail::write_image(path, image, 16, PNG_COLOR_TYPE_GRAY);
}

void write_png(const std::filesystem::path& path, const ImageView<Rgb>& image) {
  static_assert(sizeof(Rgb) == 3);
  detail::write_image(path, image, 8, PNG_COLOR_TYPE_RGB);
}

}  // namespace saccade
