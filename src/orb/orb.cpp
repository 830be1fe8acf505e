// The public Orb: checks its input, cuts batches to size, and hands them to the back end.
#include <fmt/core.h>

#include <optional>
#include <utility>

#include "core/limits.hpp"
#include "orb/cpu_orb.hpp"
#include "orb/feature_pool.hpp"
#include "orb/gpu_orb.hpp"
#include "orb/narrowing.hpp"
#include "runtime/device_context.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

// A batch runs in parts whose levels and features take about this much, or of one image.
constexpr std::size_t kPartBytes = std::size_t{256} << 20;

template <class Pixel>
void check_view(const ImageView<Pixel>& view, std::string_view name, Backend backend) {
  if (view.data == nullptr || view.width < 1 || view.height < 1) {
    throw InvalidArgument(fmt::format("the {} is empty: it is {}x{}{}", name, view.width,
                                      view.height, view.data == nullptr ? ", with no data" : ""));
  }
  if (stride_of(view) < sizeof(Pixel) * view.width || stride_of(view) % sizeof(Pixel) != 0) {
    throw InvalidArgument(
        fmt::format("the {}'s stride is {} bytes; it must be whole pixels, and at least {} bytes",
                    name, view.stride_bytes, sizeof(Pixel) * view.width));
  }
  if (view.memory == Memory::cuda && backend != Backend::cuda) {
    throw InvalidArgument(fmt::format("the {} is in CUDA memory, which the {} back end cannot read",
                                      name, to_string(backend)));
  }
}

}  // namespace

class OrbBackend {
 public:
  OrbBackend(const Device& device, const OrbOptions& options)
      : device_(device), results_(device, kOrbBytes, orb_metric(options)) {}
  OrbBackend(const OrbBackend&) = delete;
  OrbBackend& operator=(const OrbBackend&) = delete;
  virtual ~OrbBackend() = default;

  void detect(std::span<const GreyView> images, std::span<const GreyView> masks,
              std::span<Features> results) {
    if (!masks.empty() && masks.size() != images.size()) {
      throw InvalidArgument(fmt::format("there are {} images and {} masks; give one each, or none",
                                        images.size(), masks.size()));
    }
    const std::size_t rows = layout().settings().max_features;
    costs_.clear();
    for (std::size_t index = 0; index < images.size(); ++index) {
      costs_.push_back(check(images[index], masks.empty() ? GreyView{} : masks[index]) +
                       rows * (kOrbBytes + sizeof(Keypoint)));
    }
    for (std::size_t first = 0; first < images.size();) {
      const std::size_t count = part_size(std::span(costs_).subspan(first));
      const FeatureBlock block = results_.acquire(count * rows, count);
      load(images.subspan(first, count), masks.empty() ? masks : masks.subspan(first, count));
      detect_loaded(block);
      for (std::size_t index = 0; index < count; ++index) {
        results[first++] = FeaturePool::publish(block, index * rows, block.numbers[index]);
      }
    }
  }

  Features describe(const GreyView& image, std::span<const Keypoint> keypoints) {
    check(image, {});
    if (keypoints.size() > kMaxDescriptors) {
      throw LimitExceeded(fmt::format("there are {} keypoints; the limit is {}", keypoints.size(),
                                      kMaxDescriptors));
    }
    const FeatureBlock block = results_.acquire(keypoints.size(), keypoints.size());
    std::ranges::copy(keypoints, block.keypoints.begin());
    load({&image, 1}, {});
    sites_.clear();
    int undescribed = 0;
    for (const Keypoint& keypoint : keypoints) {
      const OrbSite site = layout().site_of(keypoint);
      if (site.level == kOrbAbsent) block.numbers[undescribed++] = static_cast<int>(sites_.size());
      sites_.push_back(site);
    }
    describe_loaded(sites_, block.descriptors);
    return FeaturePool::publish(block, 0, static_cast<int>(keypoints.size()),
                                block.numbers.first(undescribed));
  }

  GreyView narrow(const ImageView<std::uint16_t>& image) {
    check(image, {});
    if (device_.backend() != Backend::cuda) return narrow_on_host(image, narrow_pixels_);
    if (!cuda_narrowing_) cuda_narrowing_.emplace(Stream(context().gpu()));
    return cuda_narrowing_->narrow(image);
  }

 protected:
  [[nodiscard]] DeviceContext& context() const { return *DeviceContext::of(device_); }

 private:
  [[nodiscard]] virtual const OrbLayout& layout() const = 0;
  [[nodiscard]] virtual std::size_t most_images() const = 0;
  /// The views stay valid until one of the next two has returned.
  virtual void load(std::span<const GreyView> images, std::span<const GreyView> masks) = 0;
  virtual void detect_loaded(const FeatureBlock& into) = 0;
  virtual void describe_loaded(std::span<const OrbSite> sites, std::span<uchar> descriptors) = 0;

  /// Returns the bytes that the levels take.
  template <class Pixel>
  std::size_t check(const ImageView<Pixel>& image, const GreyView& mask) const {
    check_view(image, "image", device_.backend());
    const bool masked = mask.data != nullptr || mask.width != 0 || mask.height != 0;
    if (masked) check_view(mask, "mask", device_.backend());
    if (masked && (mask.width != image.width || mask.height != image.height)) {
      throw InvalidArgument(fmt::format("the mask is {}x{}, but the image is {}x{}", mask.width,
                                        mask.height, image.width, image.height));
    }
    return layout().pyramid_bytes_for({image.width, image.height, 0, masked ? 0 : kOrbAbsent});
  }

  [[nodiscard]] std::size_t part_size(std::span<const std::size_t> costs) const {
    std::size_t count = 1;
    for (std::size_t bytes = costs[0]; count < std::min(costs.size(), most_images()); ++count) {
      bytes += costs[count];
      if (bytes > kPartBytes) break;
    }
    return count;
  }

  Device device_;
  FeaturePool results_;
  std::vector<std::size_t> costs_;
  std::vector<OrbSite> sites_;
  std::vector<uchar> narrow_pixels_;
  std::optional<CudaNarrowing> cuda_narrowing_;
};

namespace {

class OrbOnGpu final : public OrbBackend {
 public:
  OrbOnGpu(const Device& device, const OrbOptions& options)
      : OrbBackend(device, options), orb_(stream_, options) {
    for (Plan* plan : {&detect_plan_, &describe_plan_}) {
      plan->upload_pieces(input_, &pieces_);
      orb_.record_pyramid(*plan, input_);
    }
    orb_.record_detect(detect_plan_);
    detect_plan_.download_bytes(&keypoints_to_, orb_.keypoints());
    detect_plan_.download_bytes(&descriptors_to_, orb_.descriptors());
    detect_plan_.download_bytes(&counts_to_, orb_.counts());

    describe_plan_.upload(site_count_buffer_, &site_count_);
    describe_plan_.upload_rows(site_buffer_, &site_rows_);
    orb_.record_describe(describe_plan_, site_buffer_, site_count_buffer_, site_descriptors_);
    describe_plan_.download_bytes(&descriptors_to_, site_descriptors_);
  }

 private:
  [[nodiscard]] const OrbLayout& layout() const override { return orb_.layout(); }
  [[nodiscard]] std::size_t most_images() const override { return kMaxPieces / 2; }

  void load(std::span<const GreyView> images, std::span<const GreyView> masks) override {
    pieces_.clear();
    images_.clear();
    int end = 0;
    const auto add_piece = [&](const GreyView& view) {
      pieces_.push_back({rows_of(view), static_cast<std::size_t>(end)});
      return std::exchange(end, end + divide_up(view.width * view.height, 16) * 16);
    };
    for (std::size_t index = 0; index < images.size(); ++index) {
      const GreyView* mask = mask_of(masks, index);
      images_.push_back({images[index].width, images[index].height, add_piece(images[index]),
                         mask != nullptr ? add_piece(*mask) : kOrbAbsent});
    }
    input_.grow(end);
    orb_.prepare(images_);
  }

  void detect_loaded(const FeatureBlock& into) override {
    keypoints_to_ = std::as_writable_bytes(into.keypoints);
    descriptors_to_ = std::as_writable_bytes(into.descriptors);
    counts_to_ = std::as_writable_bytes(into.numbers);
    detect_plan_.run();
  }

  void describe_loaded(std::span<const OrbSite> sites, std::span<uchar> descriptors) override {
    site_count_ = static_cast<int>(sites.size());
    site_rows_ = {sites.data(), sites.size_bytes()};
    site_buffer_.grow(sites.size());
    site_descriptors_.grow(sites.size() * kOrbWords);
    descriptors_to_ = std::as_writable_bytes(descriptors);
    describe_plan_.run();
  }

  Stream stream_{context().gpu()};
  GpuOrb orb_;
  std::vector<OrbImage> images_;
  std::vector<Piece> pieces_;
  Buffer<uchar> input_{stream_};
  std::span<std::byte> keypoints_to_;
  std::span<std::byte> descriptors_to_;
  std::span<std::byte> counts_to_;
  int site_count_ = 0;
  Rows site_rows_;
  Buffer<int> site_count_buffer_{stream_};
  Buffer<OrbSite> site_buffer_{stream_};
  Buffer<uint> site_descriptors_{stream_};
  Plan detect_plan_{stream_};
  Plan describe_plan_{stream_};
};

class OrbOnCpu final : public OrbBackend {
 public:
  OrbOnCpu(const Device& device, const OrbOptions& options)
      : OrbBackend(device, options), orb_(context().pool(), options) {}

 private:
  [[nodiscard]] const OrbLayout& layout() const override { return orb_.layout(); }
  // More would only push each other out of the caches.
  [[nodiscard]] std::size_t most_images() const override { return context().pool().threads(); }

  void load(std::span<const GreyView> images, std::span<const GreyView> masks) override {
    orb_.build_pyramid(images, masks);
  }
  void detect_loaded(const FeatureBlock& into) override {
    orb_.detect(into.keypoints, into.descriptors, into.numbers);
  }
  void describe_loaded(std::span<const OrbSite> sites, std::span<uchar> descriptors) override {
    orb_.describe(sites, descriptors);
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
