// The public Registration, and its warp.
#include "saccade/registration.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "registration/aligner.hpp"
#include "runtime/lanes.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace {

static_assert(detail::kBilinearSampling == static_cast<int>(Sampling::bilinear) &&
              detail::kBicubicSampling == static_cast<int>(Sampling::bicubic) &&
              detail::kAreaSampling == static_cast<int>(Sampling::area));

detail::PlanarTransform checked_transform(detail::Matrix3 map) {
  const double largest = std::abs(std::ranges::max(map, {}, [](double x) { return std::abs(x); }));
  if (largest == 0 || !std::ranges::all_of(map, [](double x) { return std::isfinite(x); })) {
    throw InvalidArgument("the homography is all zero or not finite; was a model found?");
  }
  // A power of two brings any scale within a float's range, and rounds nothing.
  for (double& entry : map) entry = std::scalbn(entry, -std::ilogb(largest));
  return detail::to_transform(map);
}

}  // namespace

Registration::Registration(const Device& device, const RegistrationOptions& options)
    : aligner_(std::make_unique<detail::Aligner>(device, options)),
      lanes_(std::make_unique<detail::Lanes<Registration>>(device, options, /*most=*/8)) {}
Registration::Registration(Registration&& other) noexcept = default;
Registration& Registration::operator=(Registration&& other) noexcept = default;
Registration::~Registration() = default;

Alignment Registration::align(const ImageView<std::uint8_t>& first,
                              const ImageView<std::uint8_t>& second) {
  return align(AnyImageView(first), AnyImageView(second));
}

Alignment Registration::align(const AnyImageView& first, const AnyImageView& second,
                              const AlignmentHints& hints) {
  return aligner_->align(&first, second, hints);
}

Pending<Alignment> Registration::submit(const AnyImageView& first, const AnyImageView& second,
                                        const AlignmentHints& hints) {
  return lanes_->submit([=](Registration& lane) { return lane.align(first, second, hints); });
}

std::vector<Alignment> Registration::align_batch(std::span<const AnyImageView> firsts,
                                                 std::span<const AnyImageView> seconds) {
  return detail::run_batch(*this, firsts, seconds);
}

void Registration::set_reference(const ImageView<std::uint8_t>& reference) {
  aligner_->set_reference(reference, {});
}

void Registration::set_reference(const AnyImageView& reference,
                                 const ImageView<std::uint8_t>& mask) {
  aligner_->set_reference(reference, mask);
}

Alignment Registration::align(const ImageView<std::uint8_t>& frame) {
  return aligner_->align(nullptr, frame, {});
}

Alignment Registration::align(const AnyImageView& frame, const AlignmentHints& hints) {
  return aligner_->align(nullptr, frame, hints);
}

Image<std::uint8_t> Registration::warp(const ImageView<std::uint8_t>& image,
                                       const std::array<double, 9>& homography, int width,
                                       int height) {
  return warp(image, homography, width, height, Sampling::bilinear);
}

template <class Pixel>
Image<Pixel> Registration::warp(const ImageView<Pixel>& image,
                                const std::array<double, 9>& homography, int width, int height,
                                Sampling sampling) {
  detail::check_image(image, "image", aligner_->device().backend());
  detail::check_image_size(width, height, "warped image");
  const detail::PlanarTransform map = checked_transform(homography);
  constexpr int kChannels = std::is_same_v<Pixel, Rgb> ? 3 : 1;
  Image<Pixel> warped(width, height);
  aligner_->stages().warp({{{0, image.width, image.height}, width, height, map.x, map.y, map.w},
                           static_cast<int>(sizeof(Pixel)) / kChannels,
                           kChannels,
                           static_cast<int>(sampling)},
                          detail::rows_of(image),
                          std::as_writable_bytes(std::span(warped.data(), warped.size())));
  return warped;
}

using Map = std::array<double, 9>;
template Image<std::uint8_t> Registration::warp(const ImageView<std::uint8_t>&, const Map&, int,
                                                int, Sampling);
template Image<std::uint16_t> Registration::warp(const ImageView<std::uint16_t>&, const Map&, int,
                                                 int, Sampling);
template Image<float> Registration::warp(const ImageView<float>&, const Map&, int, int, Sampling);
template Image<Rgb> Registration::warp(const ImageView<Rgb>&, const Map&, int, int, Sampling);

}  // namespace saccade
