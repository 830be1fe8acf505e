// The public Orb: checks its input, cuts batches to size, and hands them to the back end.
#include "core/checks.hpp"
#include "features/common/feature_pool.hpp"
#include "features/common/gpu_images.hpp"
#include "features/orb/cpu_orb.hpp"
#include "features/orb/gpu_orb.hpp"
#include "imgproc/narrowing.hpp"
#include "runtime/device_context.hpp"

namespace saccade {
namespace detail {
// A batch runs in parts whose levels and features take at most this many bytes, or of one image.
constexpr std::size_t kPartBytes = std::size_t{256} << 20;

class OrbBackend {
 public:
  OrbBackend(const Device& device, const OrbOptions& options)
      : device_(device), results_(device, kOrbBytes, orb_metric(options), options.keep_on_device) {}
  OrbBackend(const OrbBackend&) = delete;
  OrbBackend& operator=(const OrbBackend&) = delete;
  virtual ~OrbBackend() = default;

  void detect(std::span<const GreyView> images, std::span<const GreyView> masks,
              std::span<Features> results) {
    check_masked_images(images, masks, device_.backend());
    const std::size_t rows = layout().params().max_features;
    costs_.clear();
    for (std::size_t index = 0; index < images.size(); ++index) {
      costs_.push_back(pyramid_bytes(images[index], mask_of(masks, index) != nullptr) +
                       rows * (kOrbBytes + sizeof(Keypoint)));
    }
    for (std::size_t first = 0; first < images.size();) {
      const std::size_t count = part_size(std::span(costs_).subspan(first));
      const FeatureBlock block = results_.acquire_for_plan(count * rows, count);
      load(images.subspan(first, count), masks.empty() ? masks : masks.subspan(first, count));
      detect_loaded(block);
      for (std::size_t index = 0; index < count; ++index) {
        results[first++] = results_.publish(block, index * rows, block.counts_or_indices[index]);
      }
    }
  }

  Features describe(const GreyView& image, std::span<const Keypoint> keypoints) {
    check_image(image, "image", device_.backend());
    check_keypoint_count(keypoints.size());
    const FeatureBlock block = results_.acquire(keypoints.size(), keypoints.size());
    std::ranges::copy(keypoints, block.keypoints.begin());
    load({&image, 1}, {});
    poses_.clear();
    int undescribed = 0;
    for (const Keypoint& keypoint : keypoints) {
      const OrbPatchPose pose = layout().patch_pose_of(keypoint);
      if (pose.level == kOrbAbsent)
        block.counts_or_indices[undescribed++] = static_cast<int>(poses_.size());
      poses_.push_back(pose);
    }
    describe_loaded(poses_, block.descriptors);
    return results_.publish(block, 0, static_cast<int>(keypoints.size()),
                            block.counts_or_indices.first(undescribed));
  }

  GreyView narrow(const ImageView<std::uint16_t>& image) { return narrowing_.narrow(image); }

 protected:
  [[nodiscard]] DeviceContext& context() const { return *DeviceContext::of(device_); }

 private:
  [[nodiscard]] virtual const OrbLayout& layout() const = 0;
  [[nodiscard]] virtual std::size_t max_images() const = 0;
  /// The caller keeps the views valid until detect_loaded or describe_loaded has returned.
  virtual void load(std::span<const GreyView> images, std::span<const GreyView> masks) = 0;
  virtual void detect_loaded(const FeatureBlock& into) = 0;
  virtual void describe_loaded(std::span<const OrbPatchPose> poses,
                               std::span<uchar> descriptors) = 0;

  [[nodiscard]] std::size_t pyramid_bytes(const GreyView& image, bool masked) const {
    return layout().pyramid_bytes_for({image.width, image.height, 0, masked ? 0 : kOrbAbsent});
  }

  [[nodiscard]] std::size_t part_size(std::span<const std::size_t> costs) const {
    std::size_t count = 1;
    for (std::size_t bytes = costs[0]; count < std::min(costs.size(), max_images()); ++count) {
      bytes += costs[count];
      if (bytes > kPartBytes) break;
    }
    return count;
  }

  Device device_;
  FeaturePool results_;
  std::vector<std::size_t> costs_;
  std::vector<OrbPatchPose> poses_;
  Narrowing narrowing_{device_};
};

namespace {

class OrbOnGpu final : public OrbBackend {
 public:
  OrbOnGpu(const Device& device, const OrbOptions& options)
      : OrbBackend(device, options), orb_(stream_, options) {
    for (Plan* plan : {&detect_plan_, &describe_plan_}) {
      input_.record_upload(*plan);
      orb_.record_pyramid(*plan, input_.bytes());
    }
    orb_.record_detect(detect_plan_);
    detect_plan_.download_bytes(&keypoints_to_, orb_.keypoints());
    detect_plan_.download_bytes(&descriptors_to_, orb_.descriptors());
    detect_plan_.download_bytes(&counts_to_, orb_.counts());

    describe_plan_.upload(pose_count_buffer_, &pose_count_);
    describe_plan_.upload_rows(pose_buffer_, &pose_rows_);
    orb_.record_describe(describe_plan_, pose_buffer_, pose_count_buffer_, pose_descriptors_);
    describe_plan_.download_bytes(&descriptors_to_, pose_descriptors_);
  }

 private:
  [[nodiscard]] const OrbLayout& layout() const override { return orb_.layout(); }
  [[nodiscard]] std::size_t max_images() const override { return GpuImages::kMaxImages; }

  void load(std::span<const GreyView> images, std::span<const GreyView> masks) override {
    orb_.prepare(input_.load(images, masks));
  }

  void detect_loaded(const FeatureBlock& into) override {
    keypoints_to_ = std::as_writable_bytes(into.keypoints);
    descriptors_to_ = into.descriptor_target();
    counts_to_ = std::as_writable_bytes(into.counts_or_indices);
    detect_plan_.run();
  }

  void describe_loaded(std::span<const OrbPatchPose> poses, std::span<uchar> descriptors) override {
    pose_count_ = static_cast<int>(poses.size());
    pose_rows_ = {poses.data(), poses.size_bytes()};
    pose_buffer_.grow(poses.size());
    pose_descriptors_.grow(poses.size() * kOrbWords);
    descriptors_to_ = std::as_writable_bytes(descriptors);
    describe_plan_.run();
  }

  Stream stream_{context().gpu()};
  GpuOrb orb_;
  GpuImages input_{stream_};
  std::span<std::byte> keypoints_to_;
  std::span<std::byte> descriptors_to_;
  std::span<std::byte> counts_to_;
  int pose_count_ = 0;
  Rows pose_rows_;
  Buffer<int> pose_count_buffer_{stream_};
  Buffer<OrbPatchPose> pose_buffer_{stream_};
  Buffer<uint> pose_descriptors_{stream_};
  Plan detect_plan_{stream_};
  Plan describe_plan_{stream_};
};

class OrbOnCpu final : public OrbBackend {
 public:
  OrbOnCpu(const Device& device, const OrbOptions& options)
      : OrbBackend(device, options), orb_(context().pool(), options) {}

 private:
  [[nodiscard]] const OrbLayout& layout() const override { return orb_.layout(); }
  // More images than threads would only evict each other from the caches.
  [[nodiscard]] std::size_t max_images() const override { return context().pool().threads(); }

  void load(std::span<const GreyView> images, std::span<const GreyView> masks) override {
    orb_.build_pyramid(images, masks);
  }
  void detect_loaded(const FeatureBlock& into) override {
    orb_.detect(into.keypoints, into.descriptors, into.counts_or_indices);
  }
  void describe_loaded(std::span<const OrbPatchPose> poses, std::span<uchar> descriptors) override {
    orb_.describe(poses, descriptors);
  }

  CpuOrb orb_;
};

}  // namespace
}  // namespace detail

Orb::Orb(const Device& device, const OrbOptions& options) {
  if (device.backend() == Backend::cpu) {
    backend_ = std::make_unique<detail::OrbOnCpu>(device, options);
  } else {
    backend_ = std::make_unique<detail::OrbOnGpu>(device, options);
  }
}
Orb::Orb(Orb&& other) noexcept = default;
Orb& Orb::operator=(Orb&& other) noexcept = default;
Orb::~Orb() = default;

Features Orb::detect(const ImageView<std::uint8_t>& image, const ImageView<std::uint8_t>& mask) {
  Features features;
  backend_->detect({&image, 1}, {&mask, 1}, {&features, 1});
  return features;
}

Features Orb::detect(const ImageView<std::uint16_t>& image, const ImageView<std::uint8_t>& mask) {
  return detect(backend_->narrow(image), mask);
}

std::vector<Features> Orb::detect_batch(std::span<const ImageView<std::uint8_t>> images,
                                        std::span<const ImageView<std::uint8_t>> masks) {
  std::vector<Features> features(images.size());
  backend_->detect(images, masks, features);
  return features;
}

Features Orb::describe(const ImageView<std::uint8_t>& image, std::span<const Keypoint> keypoints) {
  return backend_->describe(image, keypoints);
}

Features Orb::describe(const ImageView<std::uint16_t>& image, std::span<const Keypoint> keypoints) {
  return describe(backend_->narrow(image), keypoints);
}

}  // namespace saccade
