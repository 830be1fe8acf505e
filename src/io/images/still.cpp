// Reads stills: picks the decoder, turns the image upright and converts its samples.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "io/images/grey.hpp"
#include "io/images/mask.hpp"
#include "io/images/stored_image.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

/// By the file's first bytes, since names often lie.
StoredImage decode(const std::filesystem::path& path) {
  using namespace std::string_view_literals;
  std::array<char, 4> bytes{};
  const std::string_view start(
      bytes.data(), std::fread(bytes.data(), 1, bytes.size(), open_regular_file(path).get()));
  if (start == "\x89PNG") {
    return decode_png(path);
  }
  if (start.starts_with("\xFF\xD8")) {
    return decode_jpeg(path);
  }
  if (start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv) {
    return decode_tiff(path);
  }
  throw file_error(path, "{}",
                   start.empty() ? "the file is empty" : "this is not a PNG, JPEG or TIFF image");
}

/// Keeps the top 8 of the bits in use, as Orb does: a 12-bit sensor would otherwise look black.
void reduce_to_8_bits(StoredImage& image) {
  const std::size_t count = image.row_bytes() / 2 * image.height;
  const auto sample = [bytes = image.bytes.get()](std::size_t index) {
    std::uint16_t value = 0;
    std::memcpy(&value, bytes + 2 * index, 2);
    return value;
  };
  unsigned used = 0xFF;
  for (std::size_t i = 0; i < count; ++i) {
    used |= sample(i);
  }
  const unsigned shift = std::bit_width(used) - 8;
  for (std::size_t i = 0; i < count; ++i) {
    image.bytes[i] = sample(i) >> shift;
  }
  image.sample_bytes = 1;
}

StoredImage decode_integers(const std::filesystem::path& path) {
  StoredImage image = decode(path);
  if (image.sample_bytes > 2) {
    throw file_error(
        path, "the samples are floating-point, which only flow takes; save it with 8 or 16 bits");
  }
  return image;
}

StoredImage decode_to_8_bits(const std::filesystem::path& path) {
  StoredImage image = decode_integers(path);
  if (image.sample_bytes == 2) {
    reduce_to_8_bits(image);
  }
  return image;
}

bool swaps_sides(int orientation) { return orientation >= 5; }

/// The image that `stored_pixel(x, y)` makes when it is turned as the EXIF code says.
template <class StoredPixel>
auto turn_upright(int width, int height, int orientation, const StoredPixel& stored_pixel) {
  const bool swapped = swaps_sides(orientation);
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirror_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image<decltype(stored_pixel(0, 0))> upright(swapped ? height : width, swapped ? width : height);
  for (int y = 0; y < height; ++y) {
    const int to_y = mirror_y ? height - 1 - y : y;
    for (int x = 0; x < width; ++x) {
      const int to_x = mirror_x ? width - 1 - x : x;
      (swapped ? upright(to_y, to_x) : upright(to_x, to_y)) = stored_pixel(x, y);
    }
  }
  return upright;
}

Rgb color_at(const StoredImage& image, int x, int y) {
  const std::uint8_t* const pixel = image.row(y) + x * image.channels;
  return image.channels == 1 ? Rgb{*pixel, *pixel, *pixel} : Rgb{pixel[0], pixel[1], pixel[2]};
}

template <class Sample, class Pixel>
Image<Pixel> upright_grey(const StoredImage& image) {
  return turn_upright(image.width, image.height, image.orientation, [&](int x, int y) -> Pixel {
    std::array<Sample, 3> samples{};
    const std::uint8_t* const pixel = image.row(y) + sizeof(Sample) * image.channels * x;
    if (image.channels == 1) {
      std::memcpy(samples.data(), pixel, sizeof(Sample));
      return samples[0];
    }
    std::memcpy(samples.data(), pixel, sizeof(samples));
    return grey_of(samples[0], samples[1], samples[2]);
  });
}

GreyImage upright_grey_at_full_depth(const StoredImage& image) {
  switch (image.sample_bytes) {
    case 1:
      return upright_grey<std::uint8_t, std::uint8_t>(image);
    case 2:
      return upright_grey<std::uint16_t, std::uint16_t>(image);
    case 4:
      return upright_grey<float, float>(image);
    default:
      return upright_grey<double, float>(image);
  }
}

struct GreyStill {
  Image<std::uint8_t> upright;
  int orientation = kUpright;  ///< It is the EXIF code that has been applied.
};

GreyStill read_grey_still(const std::filesystem::path& path) {
  const StoredImage image = decode_to_8_bits(path);
  return {turn_upright(image.width, image.height, image.orientation,
                       [&](int x, int y) { return to_grey(color_at(image, x, y)); }),
          image.orientation};
}

/// Whether a mask's size can tell if it was made for the still as stored or as shown.
bool size_tells_orientation(const GreyStill& still) {
  return still.orientation == kUpright ||
         (swaps_sides(still.orientation) && still.upright.width() != still.upright.height());
}

// Any sample that is not zero allows, however faint: scaling or weighting would lose it.
Image<std::uint8_t> upright_mask(const StoredImage& mask, int orientation) {
  const int pixel_bytes = mask.channels * mask.sample_bytes;
  return turn_upright(mask.width, mask.height, orientation, [&](int x, int y) -> std::uint8_t {
    const std::uint8_t* const pixel = mask.row(y) + x * pixel_bytes;
    return *std::max_element(pixel, pixel + pixel_bytes) != 0 ? 255 : 0;
  });
}

Image<std::uint8_t> read_mask_for(const std::filesystem::path& path, const GreyStill& still) {
  const StoredImage mask = decode_integers(path);
  const int width = still.upright.width();
  const int height = still.upright.height();
  const bool fits_only_as_stored = mask.orientation == kUpright && swaps_sides(still.orientation) &&
                                   mask.width == height && mask.height == width && width != height;
  Image<std::uint8_t> upright =
      upright_mask(mask, fits_only_as_stored ? still.orientation : mask.orientation);
  if (upright.width() != width || upright.height() != height) {
    throw file_error(path, "the mask is {}x{}, but the image is {}x{}", upright.width(),
                     upright.height(), width, height);
  }
  return upright;
}

}  // namespace

Image<std::uint8_t> read_mask(const std::filesystem::path& path) {
  const StoredImage mask = decode_integers(path);
  return upright_mask(mask, mask.orientation);
}

}  // namespace detail

Image<std::uint8_t> read_grey(const std::filesystem::path& path) {
  return detail::read_grey_still(path).upright;
}

GreyImage read_grey_full_depth(const std::filesystem::path& path) {
  return detail::upright_grey_at_full_depth(detail::decode(path));
}

FrameView view_of(const GreyImage& image) {
  return std::visit([](const auto& pixels) { return FrameView(pixels.view()); }, image);
}

MaskedImage read_grey_with_mask(const std::filesystem::path& image,
                                const std::filesystem::path& mask) {
  detail::GreyStill still = detail::read_grey_still(image);
  MaskedImage masked{.mask = detail::read_mask_for(mask, still)};
  if (!detail::size_tells_orientation(still)) {
    masked.warning = "the image is turned by its EXIF; the mask is taken to fit it as shown";
  }
  masked.image = std::move(still.upright);
  return masked;
}

Image<Rgb> read_color(const std::filesystem::path& path) {
  const detail::StoredImage image = detail::decode_to_8_bits(path);
  return detail::turn_upright(image.width, image.height, image.orientation,
                              [&](int x, int y) { return detail::color_at(image, x, y); });
}

}  // namespace saccade
