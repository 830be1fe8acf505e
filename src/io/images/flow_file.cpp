// Flow fields in Middlebury's .flo and in KITTI's PNG.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/checks.hpp"
#include "imgproc/views.hpp"
#include "io/images/png.hpp"
#include "io/images/stored_image.hpp"
#include "io/text/text_table.hpp"
#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

static_assert(std::endian::native == std::endian::little, ".flo is read and written as it lies");

constexpr std::array<char, 4> kFloTag{'P', 'I', 'E', 'H'};
constexpr std::array<char, 4> kPngTag{'\x89', 'P', 'N', 'G'};

struct FloHeader {
  std::array<char, 4> tag{};
  std::int32_t width = 0;
  std::int32_t height = 0;
};

/// KITTI stores 64 * flow + 32768 in red and green, and in blue whether it is known.
constexpr float kKittiStepsPerPixel = 64;
constexpr float kKittiZero = 32768;

FlowVector with_standard_mark(FlowVector flow) { return is_known(flow) ? flow : kUnknownFlow; }

Image<FlowVector> read_flo(const std::filesystem::path& path, std::FILE* file,
                           const FloHeader& header) {
  if (header.width < 1 || header.height < 1) {
    throw file_error(path, "the file is damaged: its header says {}x{}", header.width,
                     header.height);
  }
  check_image_limits(path, header.width, header.height);
  const std::uintmax_t needed = sizeof(header) + sizeof(FlowVector) * header.width * header.height;
  const std::uintmax_t held = std::filesystem::file_size(path);
  if (held != needed) {
    throw file_error(path, "the file is {}: a field of {}x{} takes {} bytes, and it has {}",
                     held < needed ? "cut short" : "too long", header.width, header.height, needed,
                     held);
  }
  Image<FlowVector> field(header.width, header.height);
  if (std::fread(field.data(), sizeof(FlowVector), field.size(), file) != field.size()) {
    throw file_error(path, "cannot be read to its end");
  }
  std::ranges::transform(field, field.begin(), with_standard_mark);
  return field;
}

Image<FlowVector> read_kitti(const std::filesystem::path& path) {
  const StoredImage image = decode_png(path, open_for_reading(path));
  if (image.channels != 3 || image.sample_bytes != 2) {
    throw file_error(path, "this is a picture, not a flow field: KITTI's PNG is 16-bit RGB");
  }
  Image<FlowVector> field(image.width, image.height);
  for (std::size_t i = 0; i < field.size(); ++i) {
    DeepRgb pixel{};
    std::memcpy(pixel.data(), &image.bytes[i * sizeof(pixel)], sizeof(pixel));
    field.data()[i] = pixel[2] == 0 ? kUnknownFlow
                                    : FlowVector{(pixel[0] - kKittiZero) / kKittiStepsPerPixel,
                                                 (pixel[1] - kKittiZero) / kKittiStepsPerPixel};
  }
  return field;
}

void write_flo(const std::filesystem::path& path, const FlowView& field) {
  OutputFile file(path);
  const FloHeader header{kFloTag, field.width, field.height};
  file.write({reinterpret_cast<const char*>(&header), sizeof(header)});
  std::vector<FlowVector> row(field.width);
  for (int y = 0; y < field.height; ++y) {
    std::transform(row_of(field, y), row_of(field, y) + field.width, row.begin(),
                   with_standard_mark);
    file.write({reinterpret_cast<const char*>(row.data()), sizeof(FlowVector) * row.size()});
  }
  file.commit();
}

void write_kitti(const std::filesystem::path& path, const FlowView& field) {
  Image<DeepRgb> image(field.width, field.height);
  for (int y = 0; y < field.height; ++y) {
    for (int x = 0; x < field.width; ++x) {
      const FlowVector flow = row_of(field, y)[x];
      const auto encode = [&](float pixels) {
        const float stored = std::round(pixels * kKittiStepsPerPixel) + kKittiZero;
        if (stored < 0 || stored >= 2 * kKittiZero) {
          throw file_error<LimitExceeded>(
              path, "the flow at ({}, {}) is {:.6g} px, and KITTI's PNG holds under 512; use .flo",
              x, y, pixels);
        }
        return static_cast<std::uint16_t>(stored);
      };
      if (is_known(flow)) {
        image(x, y) = {encode(flow.u), encode(flow.v), 1};
      }
    }
  }
  write_deep_png(path, image);
}

}  // namespace
}  // namespace detail

Image<FlowVector> read_flow(const std::filesystem::path& path) {
  const detail::File file = detail::open_regular_file(path);
  detail::FloHeader header;
  const std::size_t count = std::fread(&header, 1, sizeof(header), file.get());
  if (count < sizeof(header)) {
    throw detail::file_error(path, "the file is cut short after {} bytes", count);
  }
  if (header.tag == detail::kPngTag) {
    return detail::read_kitti(path);
  }
  if (header.tag != detail::kFloTag) {
    throw detail::file_error(path, "this is not a .flo file or a KITTI PNG");
  }
  return detail::read_flo(path, file.get(), header);
}

void write_flow(const std::filesystem::path& path, const FlowView& field) {
  detail::check_image(field, "flow field", Backend::cpu);
  if (detail::ends_with_in_any_case(path.string(), ".png")) {
    detail::write_kitti(path, field);
  } else {
    detail::write_flo(path, field);
  }
}

}  // namespace saccade
