#include "io/images/samples.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "platform/file.hpp"

namespace saccade::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

float from_half(std::uint64_t bits) {
  constexpr int kNotFinite = 31;
  const auto exponent = static_cast<int>(bits >> 10U & 31U);
  const auto fraction = static_cast<float>(bits & 1023U);
  if (exponent == kNotFinite) return NAN;
  const float size =
      std::ldexp(fraction + (exponent > 0 ? 1024.0F : 0), std::max(exponent, 1) - 25);
  return bits >> 15U != 0 ? -size : size;
}

float to_float(const SampleType& type, std::uint64_t bits) {
  if (type.kind == SampleType::Kind::unsigned_integer) return static_cast<float>(bits);
  if (type.kind == SampleType::Kind::signed_integer) {
    const unsigned unused = 64 - 8 * type.bytes;
    return static_cast<float>(static_cast<std::int64_t>(bits << unused) >> unused);
  }
  if (type.bytes == 2) return from_half(bits);
  return type.bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                         : static_cast<float>(std::bit_cast<double>(bits));
}

}  // namespace

void SampleType::convert(const std::uint8_t* from, std::uint8_t* to) const {
  std::uint64_t bits = 0;
  for (int byte = 0; byte < bytes; ++byte)
    bits = bits << 8U | from[is_big_endian ? byte : bytes - 1 - byte];
  if (stored_bytes() == sizeof(float)) {
    const float value = to_float(*this, bits);
    std::memcpy(to, &value, sizeof(value));
    return;
  }
  to[0] = static_cast<std::uint8_t>(bits);
  if (bytes == 2) to[1] = static_cast<std::uint8_t>(bits >> 8U);
}

void SampleArray::interleave(int samples_per_pixel) {
  channels = samples_per_pixel < 3 ? 1 : 3;
  channel_step = type.bytes;
  column_step = channel_step * samples_per_pixel;
  row_step = column_step * width;
}

StoredImage read_samples(const std::filesystem::path& path, std::string_view bytes,
                         const SampleArray& array) {
  const auto& [width, height, channels, type, first, row_step, column_step, channel_step] = array;
  check_image_limits(path, width, height);
  if (width == 0 || height == 0) throw file_error(path, "the image is {}x{}", width, height);
  std::int64_t lowest = first;
  std::int64_t highest = first;
  for (const std::int64_t reach :
       {row_step * (height - 1), column_step * (width - 1), channel_step * (channels - 1)}) {
    (reach < 0 ? lowest : highest) += reach;
  }
  if (lowest < 0 || highest + type.bytes > std::ssize(bytes) ||
      std::int64_t{width} * height > std::ssize(bytes)) {
    throw file_error(path, "it is cut short or damaged: {} bytes cannot hold {}x{} pixels",
                     bytes.size(), width, height);
  }
  StoredImage image =
      allocate_stored_image(path, width, height, channels, type.stored_bytes(), HUGE_VAL);
  image.has_whole_numbers = type.kind != SampleType::Kind::floating_point;
  const bool is_as_stored = type.bytes == image.sample_bytes && !type.is_big_endian &&
                            (type.bytes < 4 || !image.has_whole_numbers);
  const bool is_packed =
      column_step == channels * type.bytes && (channels == 1 || channel_step == type.bytes);
  for (int y = 0; y < image.height; ++y) {
    const auto* from = reinterpret_cast<const std::uint8_t*>(bytes.data()) + first + y * row_step;
    std::uint8_t* to = image.row(y);
    if (is_as_stored && is_packed) {
      std::copy_n(from, image.row_bytes(), to);
      continue;
    }
    for (int x = 0; x < image.width; ++x) {
      for (int channel = 0; channel < channels; ++channel, to += image.sample_bytes)
        type.convert(from + x * column_step + channel * channel_step, to);
    }
  }
  return image;
}

}  // namespace saccade::detail
