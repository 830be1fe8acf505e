#include "stereo/pair_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

constexpr std::size_t kMinCorners = 20;
// Well calibrated rigs are within 0.3 pixels, and a pixel doubles the bad disparities.
constexpr float kDoubtfulRowError = 0.9F;

float quantile(std::vector<float>& values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * (values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace

void check_stereo_images(const GreyView& left, const GreyView& right, Backend backend) {
  check_image(left, "left image", backend);
  check_image(right, "right image", backend);
  if (left.width == right.width && left.height == right.height) return;
  throw InvalidArgument(
      fmt::format("the left image is {}x{} and the right is {}x{}; they must have one size",
                  left.width, left.height, right.width, right.height));
}

PairCheck::PairCheck(const Device& device)
    : tracker_(device, {.max_points = 400, .spacing = 16, .levels = 7}) {}

std::optional<PairOffsets> PairCheck::measure(const GreyView& left, const GreyView& right) {
  const Tracks tracks = tracker_.track(left, right, tracker_.detect(left));
  std::vector<float> row_errors;
  std::vector<float> disparities;
  for (std::size_t index = 0; index < tracks.first.size(); ++index) {
    if (tracks.tracked[index] == 0) continue;
    row_errors.push_back(std::abs(tracks.second[index].y - tracks.first[index].y));
    disparities.push_back(tracks.first[index].x - tracks.second[index].x);
  }
  // Between unrelated images, a few corners find their way back by chance.
  if (disparities.size() < std::max(kMinCorners, tracks.first.size() / 8)) return std::nullopt;
  const auto swapped = std::ranges::count_if(disparities, [](float each) { return each < -1; });
  return PairOffsets{quantile(row_errors, 0.5),
                     static_cast<float>(swapped) / static_cast<float>(disparities.size()),
                     quantile(disparities, 0.9)};
}

std::string fault_of(const PairOffsets& offsets) {
  if (offsets.row_error > kMaxRowError) {
    return fmt::format(
        "the images' rows are {:.1f} pixels apart, so they are not rectified or were not taken at "
        "the same time; give the rig's calibration, or check it",
        offsets.row_error);
  }
  if (offsets.swapped_share > 0.5F && offsets.near_disparity < 1)
    return "the images are swapped: the scene lies further right in the right image than in the "
           "left";
  return {};
}

std::string doubt_of(const PairOffsets& offsets, int max_disparity) {
  if (offsets.row_error > kDoubtfulRowError) {
    return fmt::format(
        "the images' rows are {:.1f} pixels apart, which costs matches; calibrate the rig again",
        offsets.row_error);
  }
  if (offsets.swapped_share > 0.1F) {
    return fmt::format(
        "{:.0f}% of the corners have a negative disparity, which is not searched; rectify the "
        "images so that far points have none",
        100 * offsets.swapped_share);
  }
  if (offsets.near_disparity > static_cast<float>(max_disparity)) {
    return fmt::format(
        "near parts have disparities of {:.0f} pixels or more; raise the largest "
        "disparity from {}",
        offsets.near_disparity, max_disparity);
  }
  return {};
}

}  // namespace saccade::detail
