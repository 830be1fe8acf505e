// Reads stills: picks the decoder, turns the image upright and converts its samples.
#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "imgproc/grey.hpp"
#include "io/images/eight_bits.hpp"
#include "io/images/mask.hpp"
#include "io/images/stored_image.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

StoredImage decode_to_8_bits(const std::filesystem::path& path) {
  StoredImage image = decode_still(path);
  reduce_to_8_bits({&image, 1});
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
    default:
      return upright_grey<float, float>(image);
  }
}

struct GreyStill {
  Image<std::uint8_t> upright;
  int orientation = kUpright;  ///< It is the EXIF code that has been applied.
};

GreyStill grey_still(const StoredImage& image) {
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
  const StoredImage mask = decode_still(path);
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

StoredImage decode_still(const std::filesystem::path& path) {
  using namespace std::string_view_literals;
  std::array<char, 64> bytes{};
  File file = open_regular_file(path);
  const std::string_view start(bytes.data(), std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (std::fseek(file.get(), 0, SEEK_SET) != 0) throw file_error(path, "it cannot be read again");
  const auto starts_as = [&](std::initializer_list<std::string_view> marks) {
    return std::ranges::any_of(marks, [&](auto mark) { return start.starts_with(mark); });
  };
  if (starts_as({"\x89PNG"})) return decode_png(path, std::move(file));
  if (starts_as({"\xFF\xD8"})) return decode_jpeg(path, std::move(file));
  if (starts_as({"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) return decode_tiff(path);
  if (starts_as({"P2", "P3", "P5", "P6", "Pf", "PF"})) return decode_netpbm(path);
  if (starts_as({"\x93NUMPY"})) return decode_npy(path);
  if (const auto format = rare_format_of(start)) return decode_rare_format(path, *format);
  throw file_error(path, "{}",
                   start.empty() ? "the file is empty"
                                 : "this is not a PNG, JPEG or TIFF image, nor a WebP, BMP, HEIC, "
                                   "AVIF, EXR, PGM, PPM, PFM or NPY");
}

Image<Rgb> upright_color(StoredImage image) {
  reduce_to_8_bits({&image, 1});
  if (image.channels == 3 && image.orientation == kUpright) {
    Image<Rgb> color(image.width, image.height);
    std::copy_n(image.bytes.get(), image.sample_count(),
                reinterpret_cast<std::uint8_t*>(color.data()));
    return color;
  }
  return turn_upright(image.width, image.height, image.orientation,
                      [&](int x, int y) { return color_at(image, x, y); });
}

Image<std::uint8_t> read_mask(const std::filesystem::path& path) {
  const StoredImage mask = decode_still(path);
  return upright_mask(mask, mask.orientation);
}

}  // namespace detail

Image<std::uint8_t> read_grey(const std::filesystem::path& path) {
  return detail::grey_still(detail::decode_to_8_bits(path)).upright;
}

GreyPair read_grey_pair(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::array images{detail::decode_still(a), detail::decode_still(b)};
  detail::reduce_to_8_bits(images);
  return {detail::grey_still(images[0]).upright, detail::grey_still(images[1]).upright};
}

GreyImage read_grey_full_depth(const std::filesystem::path& path) {
  return detail::upright_grey_at_full_depth(detail::decode_still(path));
}

FrameView view_of(const GreyImage& image) {
  return std::visit([](const auto& pixels) { return FrameView(pixels.view()); }, image);
}

MaskedImage read_grey_with_mask(const std::filesystem::path& image,
                                const std::filesystem::path& mask) {
  detail::GreyStill still = detail::grey_still(detail::decode_to_8_bits(image));
  MaskedImage masked{.mask = detail::read_mask_for(mask, still)};
  if (!detail::size_tells_orientation(still)) {
    masked.warning = "the image is turned by its EXIF; the mask is taken to fit it as shown";
  }
  masked.image = std::move(still.upright);
  return masked;
}

Image<Rgb> read_color(const std::filesystem::path& path) {
  return detail::upright_color(detail::decode_still(path));
}

std::vector<Image<Rgb>> read_color_set(const std::vector<std::filesystem::path>& paths) {
  std::vector<detail::StoredImage> stored(paths.size());
  std::ranges::transform(paths, stored.begin(), detail::decode_still);
  detail::reduce_to_8_bits(stored, detail::OneScale::always);
  std::vector<Image<Rgb>> images(paths.size());
  std::ranges::transform(stored, images.begin(), [](detail::StoredImage& image) {
    return detail::upright_color(std::move(image));
  });
  return images;
}

}  // namespace saccade
