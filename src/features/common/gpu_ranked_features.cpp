#include "features/common/gpu_ranked_features.hpp"

#include "core/limits.hpp"
#include "features/common/kernels/ranking.h"
#include "features/common/ranking.hpp"

namespace saccade::detail {
namespace {

// The first guess at the capacity. A busy photograph has about one keypoint in a hundred pixels.
constexpr std::int64_t kPixelsPerKeypoint = 64;
constexpr std::int64_t kMinInitialCapacity = 256;
constexpr std::int64_t kMaxInitialCapacity = 1 << 17;

constexpr Shape kOverKeypoints{512, 64};

}  // namespace

GpuRankedFeatures::GpuRankedFeatures(const Stream& stream, const Program& program, int length,
                                     int max_features, Reserve reserve)
    : params(stream),
      counts(stream),
      bins(stream),
      found(stream),
      keypoint_count(stream),
      refs(stream),
      keypoints(stream, 1, NewRoom::zeroed),
      descriptors(stream, 1, NewRoom::zeroed),
      on_host(stream),
      gpu_(stream.gpu),
      program_(program),
      length_(length),
      max_features_(max_features),
      reserve_(std::move(reserve)),
      binned_(stream),
      first_rows_(stream, kMaxRankedImages),
      signs_(stream, 1, NewRoom::zeroed),
      fetch_plan_(stream) {
  record_downloads(fetch_plan_);
}

void GpuRankedFeatures::record_ranking(Plan& plan) {
  plan.launch_looping(SACCADE_KERNEL(program_, scan_bins), {32}, params, counts, bins, first_rows_,
                      keypoint_count);
  plan.launch_looping(SACCADE_KERNEL(program_, scatter_keypoints), kOverKeypoints, params, counts,
                      found, bins, binned_);
  plan.launch_looping(SACCADE_KERNEL(program_, rank_keypoints), kOverKeypoints, params, counts,
                      bins, binned_, first_rows_, keypoints, signs_, refs);
  plan.download(&host_counts_, counts);
}

void GpuRankedFeatures::record_given(Plan& plan) {
  plan.upload_rows(keypoints, &given_rows_);
  plan.upload_rows(refs, &ref_rows_);
  plan.upload(keypoint_count, &given_count_);
}

void GpuRankedFeatures::record_host_rows(Plan& plan) {
  plan.upload(on_host, &host_rows_);
  writes_to_host_ = true;
}

void GpuRankedFeatures::record_downloads(Plan& plan) {
  plan.download_bytes(&keypoints_to_, keypoints);
  plan.download_bytes(&descriptors_to_, descriptors);
  plan.download_bytes(&signs_to_, signs_);
}

void GpuRankedFeatures::prepare(int images, std::int64_t pixels) {
  pixels_ = static_cast<double>(pixels);
  reserve(images, static_cast<int>(std::clamp(pixels / kPixelsPerKeypoint, kMinInitialCapacity,
                                              kMaxInitialCapacity)));
}

void GpuRankedFeatures::detect(Plan& plan, FeaturePool& pool, std::span<Features> features) {
  // A download's length is fixed before the run, so it is a guess from the runs before.
  const auto guess = static_cast<std::size_t>(density_ * pixels_ * 1.03) + 64;
  FeatureBlock block = download_into(pool.acquire_for_plan(std::min(guess, signs_.size()), 0));
  std::size_t rows = 0;
  for (;;) {
    plan.run();
    rows = 0;
    for (int image = 0; image < host_params_.images; ++image) rows += count(image);
    if (host_counts_.found <= host_params_.capacity) break;
    reserve(host_params_.images, host_counts_.found + host_counts_.found / 4);
  }
  if (rows > block.keypoints.size()) {
    block = download_into(pool.acquire_for_plan(rows, 0), false);
    fetch_plan_.run();
  }
  density_ = std::max(static_cast<double>(rows) / pixels_, density_ * 0.95);

  std::size_t first_row = 0;
  for (int image = 0; image < host_params_.images; ++image) {
    features[image] = pool.publish(block, first_row, count(image));
    first_row += count(image);
  }
}

void GpuRankedFeatures::describe(Plan& plan, const FeatureBlock& block,
                                 std::span<const KeypointRef> to_describe) {
  given_count_ = static_cast<int>(to_describe.size());
  ref_rows_ = {to_describe.data(), to_describe.size_bytes()};
  given_rows_ = {block.keypoints.data(), block.keypoints.size_bytes()};
  reserve_rows(block.keypoints.size(), host_params_.capacity);
  download_into(block);
  signs_to_ = {};
  plan.run();
}

void GpuRankedFeatures::reserve_rows(std::size_t rows, std::size_t capacity) {
  reserve_(capacity, rows);
  refs.grow(rows);
  keypoints.grow(rows);
  descriptors.grow(rows * length_);
  signs_.grow(rows);
}

void GpuRankedFeatures::reserve(int images, int capacity) {
  const RankingParams wanted{images, std::max(capacity, host_params_.capacity),
                             max_features_ != 0 ? max_features_ : kMaxDescriptors};
  if (images == host_params_.images && wanted.capacity == host_params_.capacity) return;
  bins.grow(images * kRankBins);
  found.grow(wanted.capacity);
  binned_.grow(wanted.capacity);
  reserve_rows(std::min(wanted.capacity, images * wanted.max_features), wanted.capacity);
  params.write({&wanted, 1});
  host_params_ = wanted;
}

int GpuRankedFeatures::count(int image) const {
  return kept_count(host_counts_.found_in[image], max_features_);
}

FeatureBlock GpuRankedFeatures::download_into(FeatureBlock block, bool runs_kernels) {
  keypoints_to_ = std::as_writable_bytes(block.keypoints);
  // A block is pinned, which makes it as visible to CUDA as its own memory is.
  const std::span<std::byte> target = block.descriptor_target();
  const std::uint64_t address =
      writes_to_host_ && runs_kernels
          ? gpu_->address_in_place({target.data(), target.size(), 1, 0, Memory::cuda})
          : 0;
  host_rows_ = {static_cast<uint>(address), static_cast<uint>(address >> 32U),
                address != 0 ? static_cast<int>(block.keypoints.size()) : 0};
  descriptors_to_ = target.first(address != 0 ? 0 : target.size());
  signs_to_ = std::as_writable_bytes(block.signs);
  return block;
}

}  // namespace saccade::detail
