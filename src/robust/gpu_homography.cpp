#include "robust/gpu_homography.hpp"

#include <algorithm>

#include "robust/kernels/homography.h"

namespace saccade::detail {

extern const Program kHomographyProgram;

namespace {

// The kernels loop over their work. These shapes fill a large GPU with a batch, and add little to
// the time of a single problem.
constexpr Shape kOverMatches{256, kMaxGroupSize};
constexpr Shape kOverChunks{512, kMaxGroupSize};
constexpr Shape kOverLoRuns{256, kMaxGroupSize};
constexpr Shape kOverProblems{256, kMaxGroupSize};

// The most samples in a round of LMedS. It meets the stopping rule after a few hundred, and each
// costs 31 times as much to score.
constexpr int kLmedsRoundSize = 512;

int limited_round_size(const FitParams& params, int wanted) {
  return std::min({wanted, params.method == kMethodLmeds ? kLmedsRoundSize : kMaxRoundSize,
                   params.max_iterations - params.samples_drawn});
}

}  // namespace

GpuHomography::GpuHomography(const Stream& stream)
    : params_buffer_(stream),
      report_buffer_(stream),
      subsets_(stream),
      chunk_bests_(stream),
      lo_results_(stream) {}

void GpuHomography::record_fit(Plan& plan, const Buffer<PointPair>& matches,
                               const Buffer<float>& distances, const Buffer<int>& counts) {
  plan.upload_rows(params_buffer_, &params_rows_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, select_subsets), kOverMatches, params_buffer_,
              matches, distances, counts, subsets_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, score_hypotheses), kOverChunks, params_buffer_,
              subsets_, counts, chunk_bests_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, optimize_locally), kOverLoRuns, params_buffer_,
              subsets_, counts, chunk_bests_, lo_results_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, finish_fits), kOverProblems, params_buffer_,
              matches, counts, lo_results_, report_buffer_);
}

void GpuHomography::record_download(Plan& plan) {
  plan.download_bytes(&report_bytes_, report_buffer_);
}

void GpuHomography::prepare(std::span<const FitParams> all_params, std::size_t capacity,
                            int first_round_size) {
  params_.assign(all_params.begin(), all_params.end());
  for (FitParams& params : params_) {
    params.problem_count = static_cast<int>(all_params.size());
    params.samples_drawn = 0;
    params.round_size = limited_round_size(params, first_round_size);
  }
  reports_.resize(all_params.size());
  params_rows_ = {params_.data(), all_params.size_bytes()};
  report_bytes_ = std::as_writable_bytes(std::span(reports_));
  params_buffer_.grow(all_params.size());
  report_buffer_.grow(all_params.size());
  subsets_.grow(capacity);
  chunk_bests_.grow(all_params.size() * kMaxChunks);
  lo_results_.grow(all_params.size() * kLoRuns);
}

bool GpuHomography::prepare_next_round() {
  for (std::size_t problem = 0; problem < params_.size(); ++problem) {
    FitParams& params = params_[problem];
    params.samples_drawn += params.round_size;
    params.round_size =
        reports_[problem].needs_more_samples != 0 ? limited_round_size(params, kMaxRoundSize) : 0;
  }
  return std::ranges::any_of(params_,
                             [](const FitParams& params) { return params.round_size > 0; });
}

}  // namespace saccade::detail
