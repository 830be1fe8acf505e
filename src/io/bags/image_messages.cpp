#include "io/bags/image_messages.hpp"

#include <algorithm>
#include <cmath>

#include "io/images/png.hpp"
#include "io/images/samples.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

using Kind = SampleType::Kind;

struct Encoding {
  std::string_view name;
  SampleType type;
  int samples;
  bool is_bgr = false;
};

constexpr SampleType kByte{Kind::unsigned_integer, 1};
constexpr SampleType kShort{Kind::unsigned_integer, 2};
// An encoding that names no order comes from OpenCV, which has blue first.
constexpr std::array<Encoding, 16> kEncodings{{{"16uc1", kShort, 1},
                                               {"mono16", kShort, 1},
                                               {"z16", kShort, 1},
                                               {"16sc1", {Kind::signed_integer, 2}, 1},
                                               {"32fc1", {Kind::floating_point, 4}, 1},
                                               {"64fc1", {Kind::floating_point, 8}, 1},
                                               {"mono8", kByte, 1},
                                               {"8uc1", kByte, 1},
                                               {"rgb8", kByte, 3},
                                               {"rgba8", kByte, 4},
                                               {"rgb16", kShort, 3},
                                               {"bgr8", kByte, 3, true},
                                               {"bgra8", kByte, 4, true},
                                               {"bgr16", kShort, 3, true},
                                               {"8uc3", kByte, 3, true},
                                               {"8uc4", kByte, 4, true}}};

/// In lower case, and without what a compressed format adds after it.
std::string encoding_name(const ImageMessage& message) {
  return lower_case(message.encoding.substr(0, message.encoding.find(';')));
}

const Encoding* find_encoding(const ImageMessage& message) {
  const auto* found = std::ranges::find(kEncodings, encoding_name(message), &Encoding::name);
  return found == kEncodings.end() ? nullptr : found;
}

bool is_yuv(std::string_view name) {
  return name == "yuv422" || name == "uyvy" || name == "yuv422_yuy2" || name == "yuyv";
}

bool is_bayer(std::string_view name) {
  return name == "bayer_rggb8" || name == "bayer_bggr8" || name == "bayer_gbrg8" ||
         name == "bayer_grbg8";
}

bool is_png(std::string_view data) { return data.starts_with("\x89PNG"); }
bool is_jpeg(std::string_view data) { return data.starts_with("\xFF\xD8"); }

StoredImage read_rows(const ImageMessage& message, const Encoding& encoding) {
  SampleArray array{.width = message.width, .height = message.height, .type = encoding.type};
  array.type.is_big_endian = message.is_big_endian;
  array.interleave(encoding.samples);
  // Some publishers leave the step at 0, or count it in pixels.
  array.row_step = std::max<std::int64_t>(array.row_step, message.step);
  if (encoding.is_bgr) {
    array.first = 2 * array.channel_step;
    array.channel_step *= -1;
  }
  return read_samples(message.name, message.data.view, array);
}

/// Two pixels share one U and one V, by BT.601 with the range of video.
StoredImage from_yuv(const ImageMessage& message, bool has_y_first) {
  const StoredImage pairs = read_rows(message, {"", kShort, 1});
  StoredImage color =
      allocate_stored_image(message.name, pairs.width, pairs.height, 3, 1, HUGE_VAL);
  const int luma = has_y_first != message.is_big_endian ? 0 : 1;
  for (int y = 0; y < pairs.height; ++y) {
    const std::uint8_t* from = pairs.row(y);
    std::uint8_t* to = color.row(y);
    for (int x = 0; x < pairs.width; ++x) {
      const float light = 1.164F * static_cast<float>(from[2 * x + luma] - 16);
      const auto u = static_cast<float>(from[2 * (x & ~1) + 1 - luma] - 128);
      const auto v =
          static_cast<float>(from[2 * std::min(x | 1, pairs.width - 1) + 1 - luma] - 128);
      for (const float level :
           {light + 1.596F * v, light - 0.391F * u - 0.813F * v, light + 2.018F * u})
        *to++ = static_cast<std::uint8_t>(std::clamp(level + 0.5F, 0.0F, 255.0F));
    }
  }
  return color;
}

/// Each colour is the pixel's own, or the mean of its neighbours that have it.
StoredImage from_bayer(const ImageMessage& message, const StoredImage& mosaic) {
  const std::string pattern = encoding_name(message).substr(std::string_view("bayer_").size());
  const auto channel_at = [&](int x, int y) {
    return std::string_view("rgb").find(pattern[y % 2 * 2 + x % 2]);
  };
  StoredImage color =
      allocate_stored_image(message.name, mosaic.width, mosaic.height, 3, 1, HUGE_VAL);
  for (int y = 0; y < mosaic.height; ++y) {
    for (int x = 0; x < mosaic.width; ++x) {
      std::array<int, 3> sums{};
      std::array<int, 3> counts{};
      for (int row = std::max(y - 1, 0); row < std::min(y + 2, mosaic.height); ++row) {
        for (int column = std::max(x - 1, 0); column < std::min(x + 2, mosaic.width); ++column) {
          sums[channel_at(column, row)] += mosaic.row(row)[column];
          ++counts[channel_at(column, row)];
        }
      }
      std::uint8_t* to = color.row(y) + 3 * x;
      for (int channel = 0; channel < 3; ++channel)
        to[channel] = (sums[channel] + counts[channel] / 2) / std::max(counts[channel], 1);
      to[channel_at(x, y)] = mosaic.row(y)[x];
    }
  }
  return color;
}

/// Wilson's (2017) runs of zeros and of differences. A number has three bits in each nibble, lowest
/// first, and a word's nibbles are read from its top.
StoredImage decode_rvl(const std::filesystem::path& name, ByteReader data) {
  const auto width = data.read<std::uint32_t>();
  const auto height = data.read<std::uint32_t>();
  check_image_limits(name, width, height);
  check_depth_limits(name, static_cast<int>(width), static_cast<int>(height));
  StoredImage image = allocate_stored_image(name, width, height, 1, 2, HUGE_VAL);
  std::uint32_t word = 0;
  int nibbles = 0;
  const auto next = [&] {
    std::uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += 3) {
      if (nibbles-- == 0) {
        word = data.read<std::uint32_t>();
        nibbles = 7;
      }
      const std::uint32_t nibble = std::exchange(word, word << 4U) >> 28U;
      value |= (nibble & 7U) << shift;
      if (nibble < 8) break;
    }
    return value;
  };
  const auto next_count = [&](std::size_t done) {
    const std::size_t count = next();
    if (count > image.sample_count() - done)
      throw file_error(name, "the RVL data has more than {}x{} pixels", width, height);
    return count;
  };
  std::uint16_t depth = 0;
  for (std::size_t done = 0; done < image.sample_count();) {
    const std::size_t zeros = next_count(done);
    std::fill_n(&image.bytes[2 * done], 2 * zeros, 0);
    done += zeros;
    for (std::size_t count = next_count(done); count > 0; --count) {
      const std::uint32_t zigzag = next();
      depth += zigzag >> 1U ^ (0 - (zigzag & 1U));
      std::memcpy(&image.bytes[2 * done++], &depth, sizeof(depth));
    }
  }
  return image;
}

StoredImage decode_depth_png(const std::filesystem::path& name, std::string_view data) {
  DepthPng png(name, open_bytes(data));
  StoredImage image = allocate_stored_image(name, png.width(), png.height(), 1, 2, HUGE_VAL);
  png.decode(reinterpret_cast<std::uint16_t*>(image.bytes.get()));
  return image;
}

/// Float depth is kept as 16 bits of its inverse, with the two constants that undo that in front.
StoredImage decode_compressed_depth(const ImageMessage& message) {
  ByteReader data(message.data.view, message.name, "its depth");
  const auto [format, a, b] = data.read<std::array<float, 3>>();
  StoredImage image = mentions(message.encoding, {"rvl"})
                          ? decode_rvl(message.name, data)
                          : decode_depth_png(message.name, data.rest());
  if (encoding_name(message) != "32fc1") return image;
  StoredImage metres =
      allocate_stored_image(message.name, image.width, image.height, 1, 4, HUGE_VAL);
  metres.has_whole_numbers = false;
  for (std::size_t index = 0; index < image.sample_count(); ++index) {
    const float value = image.sample(index) > 0 ? a / (image.sample(index) - b) : 0;
    std::memcpy(&metres.bytes[sizeof(value) * index], &value, sizeof(value));
  }
  return metres;
}

/// PNG's header has the bits of a sample at byte 24, and then the colour type.
bool is_deep_grey_png(std::string_view data) {
  return is_png(data) && data.size() > 25 && data[24] == 16 && data[25] == 0;
}

/// The mark that the format is named by, or that a PNG starts after the constants.
bool is_compressed_depth(const ImageMessage& message) {
  const std::string_view data = message.data.view;
  return message.is_compressed && !is_png(data) &&
         (mentions(message.encoding, {"compresseddepth"}) ||
          is_png(data.substr(std::min<std::size_t>(12, data.size()))));
}

/// Whether the data is a picture's file. RealSense and some USB cameras put a JPEG in a raw Image.
bool holds_file(const ImageMessage& message) {
  return (message.is_compressed || mentions(message.encoding, {"jp", "png"})) &&
         (is_png(message.data.view) || is_jpeg(message.data.view));
}

}  // namespace

ImageKind kind_of(const ImageMessage& message) {
  const std::string name = encoding_name(message);
  const Encoding* encoding = find_encoding(message);
  if (is_compressed_depth(message)) return ImageKind::depth;
  if (holds_file(message)) {
    if (is_deep_grey_png(message.data.view)) return ImageKind::depth;
    return encoding != nullptr && encoding->samples == 1 ? ImageKind::grey : ImageKind::color;
  }
  if (message.is_compressed) return ImageKind::unknown;
  if (encoding == nullptr)
    return is_yuv(name) || is_bayer(name) ? ImageKind::color : ImageKind::unknown;
  if (encoding->samples > 1) return ImageKind::color;
  return encoding->type.bytes > 1 ? ImageKind::depth : ImageKind::grey;
}

StoredImage decode_image(const ImageMessage& message) {
  const std::string name = encoding_name(message);
  const std::string_view data = message.data.view;
  if (is_compressed_depth(message)) return decode_compressed_depth(message);
  if (holds_file(message)) {
    if (is_deep_grey_png(data)) return decode_depth_png(message.name, data);
    StoredImage image = (is_png(data) ? decode_png : decode_jpeg)(message.name, open_bytes(data));
    // The camera's intrinsics are for the image as it is stored.
    image.orientation = kUpright;
    const bool is_mosaic = is_bayer(name) && image.channels == 1 && image.sample_bytes == 1;
    return is_mosaic ? from_bayer(message, image) : std::move(image);
  }
  if (!message.is_compressed) {
    if (const Encoding* encoding = find_encoding(message)) return read_rows(message, *encoding);
    if (is_yuv(name)) return from_yuv(message, contains(name, "yuy"));
    if (is_bayer(name)) return from_bayer(message, read_rows(message, {"", kByte, 1}));
  }
  throw file_error(message.name, "the encoding '{:.40}' is not read, or the image is damaged",
                   message.encoding);
}

}  // namespace saccade::detail
