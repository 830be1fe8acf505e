#include "io/images/jpeg_writer.hpp"

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>

// This needs <cstdio> first.
#include <jpeglib.h>

namespace saccade::detail {
namespace {

struct JpegWriter {
  JpegWriter() = default;
  JpegWriter(const JpegWriter&) = delete;
  JpegWriter& operator=(const JpegWriter&) = delete;
  ~JpegWriter() {
    jpeg_destroy_compress(&jpeg);
    std::free(bytes);
  }

  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  std::jmp_buf jump{};
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
};

}  // namespace

std::string encode_jpeg(const Image<Rgb>& image, int quality) {
  const auto writer = std::make_unique<JpegWriter>();
  jpeg_compress_struct& jpeg = writer->jpeg;
  jpeg.err = jpeg_std_error(&writer->errors);
  jpeg.client_data = writer.get();
  writer->errors.error_exit = [](j_common_ptr common) {
    std::longjmp(static_cast<JpegWriter*>(common->client_data)->jump, 1);
  };
  // With these settings, only memory can fail.
  if (setjmp(writer->jump) != 0) throw std::bad_alloc();
  jpeg_create_compress(&jpeg);
  jpeg_mem_dest(&jpeg, &writer->bytes, &writer->size);
  jpeg.image_width = image.width();
  jpeg.image_height = image.height();
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < image.height(); ++y) {
    auto* row = const_cast<JSAMPLE*>(reinterpret_cast<const JSAMPLE*>(&image(0, y)));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  return {reinterpret_cast<const char*>(writer->bytes), writer->size};
}

}  // namespace saccade::detail
