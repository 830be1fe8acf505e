#include <array>
#include <cmath>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <vector>

// These need <cstdio> first, and come in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "io/images/stored_image.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;

/// Owns libjpeg's state, and turns its errors, which arrive by longjmp, into exceptions.
class JpegReader {
 public:
  JpegReader(std::filesystem::path path, File file)
      : path_(std::move(path)), file_(std::move(file)) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  StoredImage read() {
    run([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_stdio_src(&jpeg_, file_.get());
      jpeg_save_markers(&jpeg_, kExifMarker, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    StoredImage image = allocate_stored_image(path_, jpeg_.image_width, jpeg_.image_height,
                                              jpeg_.out_color_space == JCS_GRAYSCALE ? 1 : 3, 1,
                                              most_pixels_per_byte());
    image.orientation = orientation();
    if (jpeg_.out_color_space == JCS_UNKNOWN) {
      throw file_error(path_, "a JPEG of {} channels is neither grey nor colour",
                       jpeg_.num_components);
    }
    std::vector<JSAMPLE> inks(jpeg_.out_color_space == JCS_CMYK ? 4 * image.width : 0);
    run([&] {
      jpeg_start_decompress(&jpeg_);
      for (int y = 0; y < image.height; ++y) {
        JSAMPROW row = inks.empty() ? image.row(y) : inks.data();
        jpeg_read_scanlines(&jpeg_, &row, 1);
        inks_to_rgb(inks, image.row(y));
      }
      jpeg_finish_decompress(&jpeg_);
    });
    return image;
  }

 private:
  static void on_error(j_common_ptr jpeg) {
    std::longjmp(static_cast<JpegReader*>(jpeg->client_data)->jump_, 1);
  }

  /// libjpeg only warns of lost data, and fills the gap with grey.
  static void on_message(j_common_ptr jpeg, int /*level*/) {
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC) {
      on_error(jpeg);
    }
  }

  /// CMYK is stored as Adobe has it, with 255 for no ink.
  static void inks_to_rgb(const std::vector<JSAMPLE>& inks, std::uint8_t* rgb) {
    for (std::size_t pixel = 0; pixel < inks.size(); pixel += 4) {
      for (std::size_t ink = 0; ink < 3; ++ink) {
        *rgb++ = (inks[pixel + ink] * inks[pixel + 3] + 127) / 255;
      }
    }
  }

  /// `calls` must hold no local that has a destructor.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(jump_) == 0) {
      calls();
      return;
    }
    if (errors_.msg_code == JWRN_JPEG_EOF) {
      throw file_error(path_, "the file is cut short after {} bytes", std::ftell(file_.get()));
    }
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
    throw file_error(path_, "the JPEG cannot be decoded ({})", message.data());
  }

  /// Huffman's codes take at least a bit for each block, and arithmetic ones next to nothing.
  [[nodiscard]] double most_pixels_per_byte() const {
    return jpeg_.arith_code != FALSE
               ? HUGE_VAL
               : 8 * DCTSIZE2 * jpeg_.max_h_samp_factor * jpeg_.max_v_samp_factor;
  }

  [[nodiscard]] int orientation() const {
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      // XMP shares the marker.
      if (marker->data_length > 4 && std::memcmp(marker->data, "Exif", 4) == 0) {
        return exif_orientation({marker->data, marker->data_length});
      }
    }
    return kUpright;
  }

  std::filesystem::path path_;
  File file_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf jump_{};
};

}  // namespace

StoredImage decode_jpeg(const std::filesystem::path& path, File file) {
  return JpegReader(path, std::move(file)).read();
}

}  // namespace saccade::detail
