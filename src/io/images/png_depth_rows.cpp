#include "io/images/png_depth_rows.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

namespace saccade::detail {
namespace {

using Byte = std::uint8_t;

enum Filter : Byte { kNone, kSub, kUp, kAverage, kPaeth };

std::uint32_t big_endian(const Byte* bytes) {
  return std::uint32_t{bytes[0]} << 24U | bytes[1] << 16U | bytes[2] << 8U | bytes[3];
}

/// Joins the IDAT chunks.
std::string_view read_compressed(std::FILE* file, PngChunkHeader header, std::vector<Byte>& data) {
  constexpr std::size_t kPiece = 1 << 16;  // A false length must not size an allocation.
  for (;;) {
    const std::string_view type(reinterpret_cast<const char*>(&header[4]), 4);
    const std::size_t start = data.size();
    for (std::size_t left = std::size_t{big_endian(header.data())} + 4; left > 0;) {
      const std::size_t count = std::min(left, kPiece);
      data.resize(data.size() + count);
      if (std::fread(&data[data.size() - count], 1, count, file) != count) {
        return "a chunk has no end";
      }
      left -= count;
    }
    const std::size_t end = data.size() - 4;
    const std::uint32_t crc =
        libdeflate_crc32(libdeflate_crc32(0, type.data(), 4), &data[start], end - start);
    if ((type == "IDAT" || type == "IEND") && crc != big_endian(&data[end])) {
      return "CRC error";
    }
    data.resize(type == "IDAT" ? end : start);
    if (type == "IEND") {
      return {};
    }
    if (std::fread(header.data(), 1, header.size(), file) != header.size()) {
      return "there is no IEND chunk";
    }
  }
}

/// Whichever of the three is nearest to left + up - corner, with no branch to mispredict. That is
/// the corner itself only while it lies in the middle third between the other two.
int paeth(int left, int up, int corner) {
  const int low = std::min(left, up);
  const int high = std::max(left, up);
  const int pivot = 3 * corner - up - left;
  const int unless_high = high <= pivot ? low : corner;
  return pivot <= low ? high : unless_high;
}

/// The high and low bytes are filtered apart, so the processor works on the two side by side.
template <class Predict>
void unfilter(Byte* __restrict row, const Byte* __restrict above, int width,
              const Predict& predict) {
  std::array<int, 2> left{};
  std::array<int, 2> corner{};
  for (int x = 0; x < 2 * width; x += 2) {
    for (int byte = 0; byte < 2; ++byte) {
      const int up = above[x + byte];
      left[byte] = static_cast<Byte>(row[x + byte] + predict(left[byte], up, corner[byte]));
      row[x + byte] = left[byte];
      corner[byte] = up;
    }
  }
}

bool unfilter_row(Byte filter, Byte* row, const Byte* above, int width) {
  switch (filter) {
    case kNone:
      return true;
    case kSub:
      unfilter(row, above, width, [](int left, int, int) { return left; });
      return true;
    case kUp:
      unfilter(row, above, width, [](int, int up, int) { return up; });
      return true;
    case kAverage:
      unfilter(row, above, width, [](int left, int up, int) { return (left + up) >> 1; });
      return true;
    case kPaeth:
      unfilter(row, above, width,
               [](int left, int up, int corner) { return paeth(left, up, corner); });
      return true;
    default:
      return false;
  }
}

}  // namespace

std::string_view read_png_depth_rows(std::FILE* file, PngChunkHeader header, int width, int height,
                                     std::uint16_t* pixels) {
  const std::size_t stride =
      1 + 2 * static_cast<std::size_t>(width);  // A filter, then the samples.
  std::vector<Byte> compressed;
  compressed.reserve(stride * height / 2);
  if (const std::string_view fault = read_compressed(file, header, compressed); !fault.empty()) {
    return fault;
  }
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) {
    throw std::bad_alloc();
  }
  // A row of zeros stands above the first.
  const auto rows = std::make_unique_for_overwrite<Byte[]>(stride * (height + 1));
  std::fill_n(rows.get(), stride, 0);
  if (libdeflate_zlib_decompress(inflater.get(), compressed.data(), compressed.size(),
                                 &rows[stride], stride * height, nullptr) != LIBDEFLATE_SUCCESS) {
    return "the pixels do not inflate to the image's size";
  }
  for (int y = 0; y < height; ++y, pixels += width) {
    Byte* const row = &rows[stride * (y + 1) + 1];
    if (!unfilter_row(row[-1], row, row - stride, width)) {
      return "a row has an unknown filter";
    }
    for (int x = 0; x < width; ++x) {
      pixels[x] = row[2 * x] << 8U | row[2 * x + 1];
    }
  }
  return {};
}

}  // namespace saccade::detail
