// The public Surf: checks its input, cuts batches to size, and hands them to the back end.
#include <algorithm>

#include "core/checks.hpp"
#include "features/common/feature_pool.hpp"
#include "features/common/gpu_images.hpp"
#include "features/surf/cpu_surf.hpp"
#include "features/surf/gpu_surf.hpp"
#include "imgproc/narrowing.hpp"
#include "runtime/device_context.hpp"

namespace saccade {
namespace detail {

class SurfBackend {
 public:
  SurfBackend(const Device& device, const SurfOptions& options)
      : device_(device),
        results_(device, surf_descriptor_length(options), Metric::l2, options.keep_on_device,
                 Signs::kept) {}
  SurfBackend(const SurfBackend&) = delete;
  SurfBackend& operator=(const SurfBackend&) = delete;
  virtual ~SurfBackend() = default;

  void detect(std::span<const GreyView> images, std::span<const GreyView> masks,
              std::span<Features> results) {
    check_masked_images(images, masks, device_.backend());
    for (std::size_t first = 0; first < images.size();) {
      first += detect_some(images.subspan(first), masks.empty() ? masks : masks.subspan(first),
                           results.subspan(first));
    }
  }

  Features describe(const GreyView& image, std::span<const Keypoint> keypoints) {
    check_image(image, "image", device_.backend());
    check_keypoint_count(keypoints.size());
    const SurfLayout& layout = load(image);
    const FeatureBlock block = block_with(keypoints, keypoints.size());
    const int count = static_cast<int>(keypoints.size());
    int skipped = 0;
    for (int index = 0; index < count; ++index) {
      if (!layout.can_describe(keypoints[index])) block.counts_or_indices[skipped++] = index;
    }
    const std::span<const int> undescribed = block.counts_or_indices.first(skipped);
    describe_loaded(block, undescribed);
    const std::size_t length = block.shape.length;
    for (const int index : undescribed) {
      std::ranges::fill(block.floats().subspan(index * length, length), 0.0F);
    }
    return results().publish(block, 0, count, undescribed);
  }

  GreyView narrow(const ImageView<std::uint16_t>& image) { return narrowing_.narrow(image); }

 protected:
  [[nodiscard]] DeviceContext& context() const { return *DeviceContext::of(device_); }
  FeaturePool& results() { return results_; }

  /// Acquires a block, and fills in these keypoints and their signs.
  FeatureBlock block_with(std::span<const Keypoint> keypoints, std::size_t counts_or_indices = 0) {
    FeatureBlock block = results_.acquire(keypoints.size(), counts_or_indices);
    std::ranges::copy(keypoints, block.keypoints.begin());
    std::ranges::transform(keypoints, block.signs.begin(), [](const Keypoint& keypoint) {
      return static_cast<std::int8_t>(std::clamp(keypoint.sign, -1, 1));
    });
    return block;
  }

 private:
  /// Detects in as many of the leading images as fit one run, at least one, and returns how many.
  virtual std::size_t detect_some(std::span<const GreyView> images, std::span<const GreyView> masks,
                                  std::span<Features> features) = 0;
  /// The caller keeps the view valid until describe_loaded has returned.
  virtual const SurfLayout& load(const GreyView& image) = 0;
  virtual void describe_loaded(const FeatureBlock& block, std::span<const int> skipped) = 0;

  Device device_;
  FeaturePool results_;
  Narrowing narrowing_{device_};
};

namespace {

class SurfOnGpu final : public SurfBackend {
 public:
  SurfOnGpu(const Device& device, const SurfOptions& options)
      : SurfBackend(device, options), surf_(Stream(context().gpu()), options) {}

 private:
  // A batch runs in parts of about this many pixels, or of one image.
  static constexpr std::int64_t kPartPixels = 1 << 24;
  static_assert(GpuImages::kMaxImages <= kMaxRankedImages);

  static std::int64_t pixels_of(const GreyView& image) { return image.width * image.height; }

  std::size_t detect_some(std::span<const GreyView> images, std::span<const GreyView> masks,
                          std::span<Features> features) override {
    const int max_count =
        static_cast<int>(std::min<std::size_t>(images.size(), GpuImages::kMaxImages));
    int count = 1;
    std::int64_t pixels = pixels_of(images[0]);
    while (count < max_count && pixels + pixels_of(images[count]) <= kPartPixels) {
      pixels += pixels_of(images[count++]);
    }
    surf_.load(images.first(count), masks);
    surf_.detect(results(), features);
    return count;
  }

  const SurfLayout& load(const GreyView& image) override {
    surf_.load({&image, 1}, {});
    return surf_.layout();
  }

  void describe_loaded(const FeatureBlock& block, std::span<const int> skipped) override {
    refs_.clear();
    for (int row = 0; row < static_cast<int>(block.keypoints.size()); ++row) {
      if (!std::ranges::binary_search(skipped, row)) refs_.push_back({row, 0});
    }
    surf_.describe(block, refs_);
  }

  GpuSurf surf_;
  std::vector<KeypointRef> refs_;
};

class SurfOnCpu final : public SurfBackend {
 public:
  SurfOnCpu(const Device& device, const SurfOptions& options)
      : SurfBackend(device, options), surf_(context().pool(), options) {}

 private:
  std::size_t detect_some(std::span<const GreyView> images, std::span<const GreyView> masks,
                          std::span<Features> features) override {
    surf_.load(images[0], mask_of(masks, 0));
    const FeatureBlock block = block_with(surf_.find());
    describe_loaded(block, {});
    features[0] = results().publish(block, 0, static_cast<int>(block.keypoints.size()));
    return 1;
  }

  const SurfLayout& load(const GreyView& image) override {
    surf_.load(image);
    return surf_.layout();
  }

  void describe_loaded(const FeatureBlock& block, std::span<const int> skipped) override {
    surf_.describe(block.keypoints, block.floats(), skipped);
  }

  CpuSurf surf_;
};

}  // namespace
}  // namespace detail

Surf::Surf(const Device& device, const SurfOptions& options) {
  if (device.backend() == Backend::cpu) {
    backend_ = std::make_unique<detail::SurfOnCpu>(device, options);
  } else {
    backend_ = std::make_unique<detail::SurfOnGpu>(device, options);
  }
}
Surf::Surf(Surf&& other) noexcept = default;
Surf& Surf::operator=(Surf&& other) noexcept = default;
Surf::~Surf() = default;

Features Surf::detect(const ImageView<std::uint8_t>& image, const ImageView<std::uint8_t>& mask) {
  Features features;
  backend_->detect({&image, 1}, {&mask, 1}, {&features, 1});
  return features;
}

Features Surf::detect(const ImageView<std::uint16_t>& image, const ImageView<std::uint8_t>& mask) {
  return detect(backend_->narrow(image), mask);
}

std::vector<Features> Surf::detect_batch(std::span<const ImageView<std::uint8_t>> images,
                                         std::span<const ImageView<std::uint8_t>> masks) {
  std::vector<Features> features(images.size());
  backend_->detect(images, masks, features);
  return features;
}

Features Surf::describe(const ImageView<std::uint8_t>& image, std::span<const Keypoint> keypoints) {
  return backend_->describe(image, keypoints);
}

Features Surf::describe(const ImageView<std::uint16_t>& image,
                        std::span<const Keypoint> keypoints) {
  return describe(backend_->narrow(image), keypoints);
}

}  // namespace saccade
