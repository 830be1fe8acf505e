// The public StereoMatcher: checks its input, and owns its results.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/limits.hpp"
#include "runtime/device_context.hpp"
#include "runtime/pinned_pool.hpp"
#include "saccade/error.hpp"
#include "saccade/stereo.hpp"
#include "stereo/engine.hpp"
#include "stereo/pair_check.hpp"
#include "stereo/rig.hpp"

namespace saccade {
namespace detail {
namespace {

// Sound pairs of real scenes match two thirds of their pixels, or more.
constexpr float kSuspectValidShare = 0.5F;

void fill_row(std::span<float> row) {
  for (auto hole = row.begin(); (hole = std::find(hole, row.end(), INFINITY)) != row.end();) {
    const auto end = std::find_if(hole, row.end(), [](float value) { return value != INFINITY; });
    // An occluded pixel belongs to the background.
    std::fill(
        hole, end,
        std::min(hole != row.begin() ? hole[-1] : INFINITY, end != row.end() ? *end : INFINITY));
    hole = end;
  }
}

}  // namespace

class StereoBackend {
 public:
  StereoBackend(Device device, const StereoOptions& options)
      : device_(std::move(device)), options_(options) {
    check_range("max_disparity", options.max_disparity, 2, kMaxDisparities);
    check_range("min_confidence", options.min_confidence, 0, 255);
    engine_ = device_.backend() == Backend::cpu
                  ? make_cpu_stereo(DeviceContext::of(device_)->pool())
                  : make_gpu_stereo(device_);
  }

  Disparity match(const GreyView& left, const GreyView& right) {
    const StereoParams params = params_for(left, right);
    const auto [storage, output] = acquire(left);
    const int matched = engine_->match(params, left, right, output);
    Disparity result{.pixels = {output.values, left.width, left.height},
                     .confidence = {output.confidences, left.width, left.height},
                     .valid_share = static_cast<float>(1.0 * matched / left.width / left.height),
                     .storage = storage};
    if (options_.check_images && (!has_passed_ || result.valid_share < kSuspectValidShare))
      result.warning = check_pair(left, right, result.valid_share);
    for (int y = 0; options_.fill_holes && y < left.height; ++y)
      fill_row({output.values + y * left.width, static_cast<std::size_t>(left.width)});
    return result;
  }

  StereoDepth depth(const GreyView& left, const GreyView& right, const StereoRig& rig) {
    StereoParams params = params_for(left, right);
    check_rig(rig);
    check_rig_size(rig, left);
    if (!is_rectified(rig))
      throw InvalidArgument(
          "the rig is not rectified; give a StereoRectifier's images and its rig");
    params.focal_baseline = static_cast<float>(rig.left.fx * baseline_of(rig));
    params.disparity_offset = rig.right.cx - rig.left.cx;
    if (device_.backend() == Backend::cuda) {
      engine_->match(params, left, right, {});
      std::shared_ptr<const float> metres = engine_->copy_on_device();
      return {{metres.get(), left.width, left.height, 0, Memory::cuda}, metres};
    }
    auto [storage, output] = acquire(left);
    if (device_.backend() != Backend::cpu) output.confidences = nullptr;
    engine_->match(params, left, right, output);
    return {{output.values, left.width, left.height}, storage};
  }

 private:
  [[nodiscard]] StereoParams params_for(const GreyView& left, const GreyView& right) const {
    check_stereo_images(left, right, device_.backend());
    const int columns = divide_up(left.width, 2);
    const int rows = divide_up(left.height, 2);
    const int disparities = divide_up(options_.max_disparity, kDisparityStep) * kDisparityStep;
    if (std::max(left.width, left.height) > kMaxStereoSide) {
      throw LimitExceeded(fmt::format("the images are {}x{}; the limit is {} pixels a side",
                                      left.width, left.height, kMaxStereoSide));
    }
    if (std::int64_t{columns} * rows * disparities > kMaxStereoCosts) {
      throw LimitExceeded(
          fmt::format("{}x{} pixels at {} disparities would take over {} GiB; halve the images, or "
                      "search fewer",
                      left.width, left.height, disparities, kMaxStereoCosts >> 30));
    }
    // A row of the planes is whole segments of a GPU's search for regions.
    const int pitch = divide_up(columns + 2 * kBlockBorder, 16) * 16;
    return {left.width,
            left.height,
            columns,
            rows,
            pitch,
            disparities,
            options_.max_disparity,
            options_.min_confidence};
  }

  std::pair<std::shared_ptr<void>, StereoOutput> acquire(const GreyView& image) {
    const std::size_t pixels = divide_up(image.width * image.height, 16) * std::size_t{16};
    const std::shared_ptr<void> storage = results_.acquire(pixels * (sizeof(float) + 1));
    auto* values = static_cast<float*>(storage.get());
    return {storage, {values, reinterpret_cast<std::uint8_t*>(values + pixels)}};
  }

  /// Returns a warning, or throws.
  std::string check_pair(const GreyView& left, const GreyView& right, float valid_share) {
    if (!pair_check_) pair_check_.emplace(device_);
    const std::optional<PairOffsets> offsets = pair_check_->measure(left, right);
    if (const std::string fault = offsets ? fault_of(*offsets) : ""; !fault.empty())
      throw InvalidArgument(fault);
    has_passed_ = true;
    std::string doubt = offsets ? doubt_of(*offsets, options_.max_disparity) : "";
    if (!doubt.empty() || valid_share >= kSuspectValidShare) return doubt;
    return fmt::format(
        "only {:.0f}% of the pixels match: the scene has little texture or is too near, or the "
        "images are not a rectified pair",
        100 * valid_share);
  }

  Device device_;
  StereoOptions options_;
  std::unique_ptr<StereoEngine> engine_;
  PinnedPool results_{device_};
  std::optional<PairCheck> pair_check_;
  bool has_passed_ = false;
};

}  // namespace detail

StereoMatcher::StereoMatcher(const Device& device, const StereoOptions& options)
    : backend_(std::make_unique<detail::StereoBackend>(device, options)) {}
StereoMatcher::StereoMatcher(StereoMatcher&& other) noexcept = default;
StereoMatcher& StereoMatcher::operator=(StereoMatcher&& other) noexcept = default;
StereoMatcher::~StereoMatcher() = default;

Disparity StereoMatcher::match(const ImageView<std::uint8_t>& left,
                               const ImageView<std::uint8_t>& right) {
  return backend_->match(left, right);
}

StereoDepth StereoMatcher::depth(const ImageView<std::uint8_t>& left,
                                 const ImageView<std::uint8_t>& right, const StereoRig& rig) {
  return backend_->depth(left, right, rig);
}

}  // namespace saccade
