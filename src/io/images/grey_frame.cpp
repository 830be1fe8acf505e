#include "io/images/grey_frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "platform/file.hpp"

namespace saccade::detail {
namespace {

Image<std::uint8_t> stretched(const Image<std::uint8_t>& image) { return image; }

template <class Pixel>
Image<std::uint8_t> stretched(const Image<Pixel>& image) {
  double darkest = INFINITY;
  double brightest = -INFINITY;
  for (const double value : image) {
    if (std::isfinite(value)) {
      darkest = std::min(darkest, value);
      brightest = std::max(brightest, value);
    }
  }
  Image<std::uint8_t> shown(image.width(), image.height());
  std::ranges::transform(image, shown.begin(), [&](double value) {
    const double share = (value - darkest) / (brightest - darkest);
    return std::isfinite(share) ? std::lround(255 * share) : 0;
  });
  return shown;
}

}  // namespace

FrameView view_of(const GreyFrame& frame) {
  return std::visit([](const auto& image) { return FrameView(image.view()); }, frame);
}

Image<std::uint8_t> to_8_bits(const GreyFrame& frame) {
  return std::visit([](const auto& image) { return stretched(image); }, frame);
}

FrameFormat format_of(const GreyFrame& frame) {
  const char* const pixels = std::array{"8-bit", "16-bit", "float"}[frame.index()];
  return std::visit(
      [pixels](const auto& image) {
        return FrameFormat{image.width(), image.height(), pixels};
      },
      frame);
}

void check_alike(const std::filesystem::path& first_path, const FrameFormat& first,
                 const std::filesystem::path& second_path, const FrameFormat& second) {
  if (first != second) {
    throw file_error(
        second_path,
        "this frame is {}x{} and {}, but {} is {}x{} and {}; frames must have one size and depth",
        second.width, second.height, second.pixels, first_path.string(), first.width, first.height,
        first.pixels);
  }
}

}  // namespace saccade::detail
