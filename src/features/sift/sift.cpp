// The public Sift: checks its input, cuts it into passes, and joins what they find.
#include <algorithm>

#include "core/checks.hpp"
#include "features/common/ranking.hpp"
#include "features/sift/engine.hpp"
#include "runtime/device_context.hpp"

namespace saccade {
namespace detail {

SiftBackend::SiftBackend(const Device& device, const SiftOptions& options, std::int64_t pass_floats)
    : device_(device),
      layout_(options, pass_floats),
      results_(device, kSiftLength, Metric::l2, options.keep_on_device) {
  DeviceContext& context = *DeviceContext::of(device);
  engine_ = device.backend() == Backend::cpu ? make_cpu_sift(context.pool(), layout_)
                                             : make_gpu_sift(context.gpu(), layout_);
}

void SiftBackend::detect(std::span<const GreyView> images, std::span<const GreyView> masks,
                         std::span<Features> features) {
  check_masked_images(images, masks, device_.backend());
  for (std::size_t first = 0; first < images.size();) {
    const int count =
        device_.backend() == Backend::cpu ? 1 : layout_.images_in_a_pass(images.subspan(first));
    const std::vector<SiftPass> passes = layout_.detection_passes(
        engine_->load(images.subspan(first, count), masks.empty() ? masks : masks.subspan(first)));
    if (passes.size() == 1) {
      engine_->detect(passes[0], results_, features.subspan(first, count));
    } else {
      features[first] = detect_in_strips(passes);
    }
    first += count;
  }
}

Features SiftBackend::detect_in_strips(std::span<const SiftPass> passes) {
  struct Row {
    Keypoint keypoint;
    const std::uint8_t* descriptor;
  };
  constexpr int kRowsInTask = 1024;
  ThreadPool& pool = DeviceContext::of(device_)->pool();
  // Descriptors wait as bytes, so that the result is the only large block.
  std::vector<Row> rows;
  std::vector<std::vector<std::uint8_t>> strips;
  FeaturePool parts(device_, kSiftLength, Metric::l2);
  for (const SiftPass& pass : passes) {
    Features part;
    engine_->detect(pass, parts, {&part, 1});
    const auto* values = static_cast<const float*>(part.descriptors().data);
    std::uint8_t* bytes = strips.emplace_back(part.keypoints().size() * kSiftLength).data();
    pool.for_each_run(part.size(), kRowsInTask, [&](std::size_t first, std::size_t end) {
      std::copy(values + first * kSiftLength, values + end * kSiftLength,
                bytes + first * kSiftLength);
    });
    for (const Keypoint& keypoint : part.keypoints()) {
      rows.push_back({keypoint, bytes});
      bytes += kSiftLength;
    }
  }
  std::ranges::sort(rows, precedes, &Row::keypoint);
  const int count = kept_count(rows.size(), layout_.options().max_features);
  const FeatureBlock block = results_.acquire(count, 0);
  pool.for_each_run(count, kRowsInTask, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) {
      block.keypoints[row] = rows[row].keypoint;
      std::copy_n(rows[row].descriptor, kSiftLength, &block.floats()[row * kSiftLength]);
    }
  });
  return results_.publish(block, 0, count);
}

Features SiftBackend::describe(const GreyView& image, std::span<const Keypoint> keypoints) {
  check_image(image, "image", device_.backend());
  check_keypoint_count(keypoints.size());
  const BatchImage loaded = engine_->load({&image, 1}, {})[0];
  const FeatureBlock block = results_.acquire(keypoints.size(), keypoints.size());
  std::ranges::copy(keypoints, block.keypoints.begin());
  std::ranges::fill(block.floats(), 0.0F);
  const int count = static_cast<int>(keypoints.size());
  int skipped = 0;
  std::vector<int> usable;
  for (int row = 0; row < count; ++row) {
    if (layout_.can_describe(keypoints[row], loaded)) {
      usable.push_back(row);
    } else {
      block.counts_or_indices[skipped++] = row;
    }
  }

  std::vector<std::size_t> rows;
  for (const SiftPass& pass : layout_.description_passes(keypoints, loaded)) {
    rows.clear();
    for (const int row : usable) {
      if (answers_for(pass, keypoints[row])) rows.push_back(row);
    }
    const FeatureBlock part = results_.acquire(rows.size(), 0);
    std::ranges::transform(rows, part.keypoints.begin(),
                           [&](std::size_t row) { return keypoints[row]; });
    engine_->describe(pass, part);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      std::copy_n(&part.floats()[index * kSiftLength], kSiftLength,
                  &block.floats()[rows[index] * kSiftLength]);
    }
  }
  return results_.publish(block, 0, count, block.counts_or_indices.first(skipped));
}

}  // namespace detail

Sift::Sift(const Device& device, const SiftOptions& options)
    : backend_(std::make_unique<detail::SiftBackend>(device, options)) {}
Sift::Sift(Sift&& other) noexcept = default;
Sift& Sift::operator=(Sift&& other) noexcept = default;
Sift::~Sift() = default;

Features Sift::detect(const ImageView<std::uint8_t>& image, const ImageView<std::uint8_t>& mask) {
  Features features;
  backend_->detect({&image, 1}, {&mask, 1}, {&features, 1});
  return features;
}

Features Sift::detect(const ImageView<std::uint16_t>& image, const ImageView<std::uint8_t>& mask) {
  return detect(backend_->narrow(image), mask);
}

std::vector<Features> Sift::detect_batch(std::span<const ImageView<std::uint8_t>> images,
                                         std::span<const ImageView<std::uint8_t>> masks) {
  std::vector<Features> features(images.size());
  backend_->detect(images, masks, features);
  return features;
}

Features Sift::describe(const ImageView<std::uint8_t>& image, std::span<const Keypoint> keypoints) {
  return backend_->describe(image, keypoints);
}

Features Sift::describe(const ImageView<std::uint16_t>& image,
                        std::span<const Keypoint> keypoints) {
  return describe(backend_->narrow(image), keypoints);
}

}  // namespace saccade
