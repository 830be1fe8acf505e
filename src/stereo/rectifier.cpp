// The public StereoRectifier, on every back end.
#include <optional>

#include "runtime/device_context.hpp"
#include "runtime/pinned_pool.hpp"
#include "runtime/plan.hpp"
#include "stereo/pair_check.hpp"
#include "stereo/rig.hpp"

namespace saccade {
namespace detail {

extern const Program kRemapProgram;

namespace {

class GpuRemap {
 public:
  GpuRemap(const Device& device, std::span<const RemapEntry> map, int width)
      : stream_(DeviceContext::of(device)->gpu()),
        images_(stream_, map.size()),
        resampled_(stream_, map.size()) {
    const int pixels = static_cast<int>(map.size());
    map_.write(map);
    plan_.upload_pieces(images_, &pieces_);
    plan_.launch_looping(SACCADE_KERNEL(kRemapProgram, remap_images),
                         {divide_up(pixels, kMaxGroupSize)}, images_, map_, width, pixels,
                         resampled_);
    plan_.download_bytes(&result_, resampled_);
  }

  void run(const GreyView& left, const GreyView& right, std::span<uchar> result) {
    pieces_.assign({{rows_of(left)}, {rows_of(right), result.size() / 2}});
    result_ = std::as_writable_bytes(result);
    plan_.run();
  }

 private:
  Stream stream_;
  std::vector<Piece> pieces_;
  std::span<std::byte> result_;
  Buffer<uchar> images_;
  Buffer<uchar> resampled_;
  Buffer<RemapEntry> map_{stream_};
  Plan plan_{stream_};
};

}  // namespace

class RectifierBackend {
 public:
  RectifierBackend(Device device, const StereoRig& rig)
      : device_(std::move(device)), rig_(rig), rectification_(plan_rectification(rig)) {}

  [[nodiscard]] const Rectification& rectification() const { return rectification_; }

  StereoPair rectify(const GreyView& left, const GreyView& right) {
    check_stereo_images(left, right, device_.backend());
    check_rig_size(rig_, left);
    const int image_bytes = divide_up(left.width * left.height, 16) * 16;
    const std::shared_ptr<void> storage = results_.acquire(std::size_t{2} * image_bytes);
    const std::span result(static_cast<uchar*>(storage.get()), std::size_t{2} * image_bytes);
    if (is_rectified(rig_) && left.memory == Memory::host && right.memory == Memory::host) {
      rows_of(left).copy_to(result.data());
      rows_of(right).copy_to(&result[image_bytes]);
    } else if (device_.backend() == Backend::cpu) {
      remap_on_cpu(left, right, result);
    } else {
      if (!gpu_) gpu_.emplace(device_, make_remap(rig_, rectification_, image_bytes), left.width);
      gpu_->run(left, right, result);
    }
    return {{result.data(), left.width, left.height},
            {&result[image_bytes], left.width, left.height},
            storage};
  }

 private:
  void remap_on_cpu(const GreyView& left, const GreyView& right, std::span<uchar> result) {
    constexpr int kRunPixels = 1 << 15;
    const int pixels = static_cast<int>(result.size());
    if (map_.empty()) map_ = make_remap(rig_, rectification_, pixels / 2);
    images_.resize(pixels);
    rows_of(left).copy_to(images_.data());
    rows_of(right).copy_to(&images_[pixels / 2]);
    DeviceContext::of(device_)->pool().for_each_run(
        pixels, kRunPixels,
        [images = images_.data(), map = map_.data(), width = left.width, result](int first,
                                                                                 int end) {
          for (int pixel = first; pixel < end; ++pixel)
            result[pixel] = remap_pixel(images, width, map[pixel]);
        });
  }

  Device device_;
  StereoRig rig_;
  Rectification rectification_;
  PinnedPool results_{device_};
  std::optional<GpuRemap> gpu_;
  std::vector<RemapEntry> map_;
  std::vector<uchar> images_;
};

}  // namespace detail

StereoRectifier::StereoRectifier(const Device& device, const StereoRig& rig)
    : backend_(std::make_unique<detail::RectifierBackend>(device, rig)) {}
StereoRectifier::StereoRectifier(StereoRectifier&& other) noexcept = default;
StereoRectifier& StereoRectifier::operator=(StereoRectifier&& other) noexcept = default;
StereoRectifier::~StereoRectifier() = default;

const StereoRig& StereoRectifier::rig() const { return backend_->rectification().rig; }

const Pose& StereoRectifier::rectified_from_left() const {
  return backend_->rectification().rectified_from_camera[0];
}

StereoPair StereoRectifier::rectify(const ImageView<std::uint8_t>& left,
                                    const ImageView<std::uint8_t>& right) {
  return backend_->rectify(left, right);
}

}  // namespace saccade
