// Registration's stages on a GPU. An ordinary pair takes one plan, from pixels to refined model.
#include <array>
#include <optional>

#include "registration/gpu_views.hpp"
#include "registration/kernels/registration.h"

namespace saccade::detail {

extern const Program kRegistrationProgram;

namespace {

static_assert(kPatchSamples == kMaxGroupSize && kPatchCount % kMaxGroupSize == 0 &&
              kPatchCount < 1024);

constexpr Shape kOverMatches{8, kMaxGroupSize};

/// KeypointMatches on the device. The second image has no keypoints here, so there is no guided
/// matching.
struct GivenMatches {
  GivenMatches(const Stream& stream, int features)
      : keypoints(stream, features),
        keypoint_counts(stream, 2),
        no_descriptors(stream),
        count(stream) {}

  Buffer<OrbKeypoint> keypoints;
  Buffer<int> keypoint_counts;
  Buffer<uint> no_descriptors;
  Buffer<int> count;
  std::array<int, 2> host_keypoint_counts{};
  int host_count = 0;
  Rows keypoint_rows;
  Rows keypoint_count_rows{host_keypoint_counts.data(), sizeof(host_keypoint_counts)};
  Rows pair_rows;
  Rows distance_rows;
};

template <class T>
Rows as_rows(const std::vector<T>& values) {
  return {values.data(), values.size() * sizeof(T)};
}

class GpuStages final : public Stages {
 public:
  GpuStages(std::shared_ptr<Gpu> gpu, const StageSettings& settings)
      : stream_(std::move(gpu)),
        settings_(settings),
        features_(settings.orb.max_features),
        orb_(stream_, settings.orb),
        tracked_on_host_(stream_.gpu->allocate_pinned(kPatchCount * sizeof(PointPair))),
        tracked_bytes_(static_cast<std::byte*>(tracked_on_host_.get()),
                       kPatchCount * sizeof(PointPair)) {
    for (Plan* plan : {&describe_plan_, &align_plan_}) plan->upload_pieces(pixels_, &pieces_);
    if (settings.uses_given_matches) {
      record_given_matches();
    } else {
      record_matching();
    }
    for (Plan* plan : {&align_plan_, &later_round_plan_}) {
      keypoint_fitter_.record_fit(*plan, pairs_, distances_, match_count());
      keypoint_fitter_.record_download(*plan);
      record_refinement(*plan, keypoint_fitter_.report_buffer());
    }
    refine_plan_.upload(guess_buffer_, &guess_);
    record_refinement(refine_plan_, guess_buffer_);

    warp_plan_.upload(warp_params_buffer_, &warp_params_);
    warp_plan_.upload_rows(warp_source_, &source_rows_);
    warp_plan_.launch_looping(SACCADE_KERNEL(kRegistrationProgram, resample_image), kOverPixels,
                              warp_params_buffer_, warp_source_, warped_);
    warp_plan_.download_bytes(&warped_bytes_, warped_);
  }

  void set_first(const GreyView& first) override {
    pixels_.grow(end_of({0, first.width, first.height}));
    pieces_.assign({{rows_of(first), 0}});
    // One pixel stands in for the second image.
    if (!given_) orb_.prepare(std::array{OrbImage{1, 1}, OrbImage{first.width, first.height}});
    describe_plan_.run();
  }

  InitialAlignment align(const AlignParams& params, const GreyView* first, const GreyView& second,
                         const KeypointMatches& given) override {
    const int second_byte = params.pair.second.first_byte;
    pixels_.grow(end_of(params.pair.second), first == nullptr ? second_byte : 0);
    pieces_.assign({{rows_of(second), static_cast<std::size_t>(second_byte)}});
    if (first != nullptr) pieces_.push_back({rows_of(*first), 0});
    if (given_) {
      given_->host_keypoint_counts[kFirstImage] = static_cast<int>(given.keypoints.size());
      given_->host_count = static_cast<int>(given.pairs.size());
      given_->keypoint_rows = as_rows(given.keypoints);
      given_->pair_rows = as_rows(given.pairs);
      given_->distance_rows = as_rows(given.distances);
    } else {
      // A batch of one leaves the features of the last batch's other image where they are.
      const std::array images{OrbImage{second.width, second.height, second_byte},
                              OrbImage{params.pair.first.width, params.pair.first.height}};
      orb_.prepare(std::span(images).first(pieces_.size()));
    }
    keypoint_fitter_.prepare({&params.keypoint_fit, 1}, features_);
    prepare_refinement(params);
    align_plan_.run();
    while (keypoint_fitter_.prepare_next_round()) later_round_plan_.run();
    return {keypoint_fitter_.reports()[0], tracked()};
  }

  const uchar* pixels_on_host(const PairParams& params) override {
    host_pixels_.resize(end_of(params.second));
    pixels_.read_into(std::span(host_pixels_));
    return host_pixels_.data();
  }

  TrackedPatches refine(const AlignParams& params, const PlanarTransform& guess) override {
    guess_ = {.map = guess, .status = kFitFound};
    prepare_refinement(params);
    refine_plan_.run();
    return tracked();
  }

  std::span<const FitReport> fit_views(const ViewMatchParams& params,
                                       const FitParams& fit_params) override {
    if (!views_) views_.emplace(stream_, settings_, pixels_);
    return views_->fit(params, fit_params);
  }

  void warp(const ResamplingParams& params, const Rows& image,
            std::span<std::byte> warped) override {
    warp_params_ = params;
    source_rows_ = image;
    warp_source_.grow(source_rows_.bytes());
    warped_.grow(warped.size());
    warped_bytes_ = warped;
    warp_plan_.run();
  }

 private:
  void record_matching() {
    for (Plan* plan : {&describe_plan_, &align_plan_}) {
      orb_.record_pyramid(*plan, pixels_);
      orb_.record_detect(*plan);
    }
    const GpuDescriptors descriptors{orb_.descriptors(), orb_.counts()};
    matcher_.record_match(align_plan_, Metric::hamming, 1, descriptors, descriptors);
    matcher_.prepare({features_, kFirstImage, features_}, {0, kSecondImage, features_},
                     settings_.filter);
    align_plan_.launch(SACCADE_KERNEL(kRegistrationProgram, pair_keypoints), kOverMatches,
                       params_buffer_, orb_.keypoints(), matcher_.matches(), matcher_.count(),
                       pairs_, distances_);
  }

  void record_given_matches() {
    GivenMatches& given = given_.emplace(stream_, features_);
    align_plan_.upload_rows(given.keypoints, &given.keypoint_rows);
    align_plan_.upload_rows(given.keypoint_counts, &given.keypoint_count_rows);
    align_plan_.upload_rows(pairs_, &given.pair_rows);
    align_plan_.upload_rows(distances_, &given.distance_rows);
    align_plan_.upload(given.count, &given.host_count);
  }

  [[nodiscard]] const Buffer<int>& match_count() const {
    return given_ ? given_->count : matcher_.count();
  }

  void record_refinement(Plan& plan, const Buffer<FitReport>& guess) {
    plan.upload(params_buffer_, &params_);
    plan.launch(SACCADE_KERNEL(kRegistrationProgram, track_patches), {kPatchCount, kPatchSamples},
                params_buffer_, guess, pixels_, given_ ? given_->keypoints : orb_.keypoints(),
                given_ ? given_->no_descriptors : orb_.descriptors(),
                given_ ? given_->keypoint_counts : orb_.counts(), patch_results_);
    plan.launch(SACCADE_KERNEL(kRegistrationProgram, compact_tracked), {1, kMaxGroupSize},
                patch_results_, tracked_, totals_buffer_);
    patch_fitter_.record_fit(plan, tracked_, distances_, totals_buffer_);
    patch_fitter_.record_download(plan);
    plan.download_bytes(&totals_bytes_, totals_buffer_);
    plan.download_bytes(&tracked_bytes_, tracked_);
  }

  void prepare_refinement(const AlignParams& params) {
    params_ = params.pair;
    patch_fitter_.prepare({&params.patch_fit, 1}, kPatchCount);
  }

  [[nodiscard]] TrackedPatches tracked() const {
    const auto* pairs = static_cast<const PointPair*>(tracked_on_host_.get());
    return {patch_fitter_.reports()[0], std::span(pairs, totals_[0]), totals_[1], totals_[2]};
  }

  Stream stream_;
  StageSettings settings_;
  int features_;
  GpuOrb orb_;
  GpuMatcher matcher_{stream_};
  GpuHomography keypoint_fitter_{stream_};
  GpuHomography patch_fitter_{stream_};
  std::optional<GivenMatches> given_;
  std::optional<GpuViews> views_;

  std::vector<Piece> pieces_;
  PairParams params_{};
  FitReport guess_{};
  ResamplingParams warp_params_{};
  std::vector<uchar> host_pixels_;
  Rows source_rows_;
  std::array<int, 3> totals_{};
  std::span<std::byte> totals_bytes_ = std::as_writable_bytes(std::span(totals_));
  std::shared_ptr<void> tracked_on_host_;
  std::span<std::byte> tracked_bytes_;
  std::span<std::byte> warped_bytes_;

  Buffer<uchar> pixels_{stream_, 1, NewRoom::zeroed};
  Buffer<PairParams> params_buffer_{stream_};
  Buffer<PointPair> pairs_{stream_, static_cast<std::size_t>(features_)};
  Buffer<float> distances_{stream_, static_cast<std::size_t>(features_)};
  Buffer<FitReport> guess_buffer_{stream_};
  Buffer<PointPair> patch_results_{stream_, kPatchCount};
  Buffer<PointPair> tracked_{stream_, kPatchCount, NewRoom::zeroed};
  Buffer<int> totals_buffer_{stream_, totals_.size()};
  Buffer<ResamplingParams> warp_params_buffer_{stream_};
  Buffer<uchar> warp_source_{stream_};
  Buffer<uchar> warped_{stream_};

  Plan describe_plan_{stream_};
  Plan align_plan_{stream_};
  Plan later_round_plan_{stream_};
  Plan refine_plan_{stream_};
  Plan warp_plan_{stream_};
};

}  // namespace

std::unique_ptr<Stages> make_gpu_stages(std::shared_ptr<Gpu> gpu, const StageSettings& settings) {
  return std::make_unique<GpuStages>(std::move(gpu), settings);
}

}  // namespace saccade::detail
