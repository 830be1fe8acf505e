// What a back end does for SIFT, and the driver that cuts a job into passes for it.
#pragma once

#include "features/common/feature_pool.hpp"
#include "features/sift/layout.hpp"
#include "imgproc/narrowing.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// Call load(), and then detect() or describe() for each of its images' passes, in order.
class SiftEngine {
 public:
  SiftEngine() = default;
  SiftEngine(const SiftEngine&) = delete;
  SiftEngine& operator=(const SiftEngine&) = delete;
  virtual ~SiftEngine() = default;

  /// The views must last until the last pass has run. Only a GPU takes more than one.
  virtual std::span<const BatchImage> load(std::span<const GreyView> images,
                                           std::span<const GreyView> masks) = 0;
  /// Fills in each image's strongest features among those that the pass answers for.
  virtual void detect(const SiftPass& pass, FeaturePool& pool, std::span<Features> features) = 0;
  /// Describes all of the block's keypoints, which the pass answers for.
  virtual void describe(const SiftPass& pass, const FeatureBlock& block) = 0;
};

/// The layout must outlive the engine.
std::unique_ptr<SiftEngine> make_cpu_sift(ThreadPool& pool, const SiftLayout& layout);
std::unique_ptr<SiftEngine> make_gpu_sift(std::shared_ptr<Gpu> gpu, const SiftLayout& layout);

class SiftBackend {
 public:
  SiftBackend(const Device& device, const SiftOptions& options,
              std::int64_t pass_floats = kSiftPassFloats);

  void detect(std::span<const GreyView> images, std::span<const GreyView> masks,
              std::span<Features> features);
  Features describe(const GreyView& image, std::span<const Keypoint> keypoints);
  GreyView narrow(const ImageView<std::uint16_t>& image) { return narrowing_.narrow(image); }

 private:
  Features detect_in_strips(std::span<const SiftPass> passes);

  Device device_;
  SiftLayout layout_;
  FeaturePool results_;
  Narrowing narrowing_{device_};
  std::unique_ptr<SiftEngine> engine_;
};

}  // namespace saccade::detail
