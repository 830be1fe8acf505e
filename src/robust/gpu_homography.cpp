#include "robust/gpu_homography.hpp"

#include <algorithm>

#include "robust/kernels/homography.h"

namespace saccade::detail {

extern const Program kHomographyProgram;

namespace {

// Kernels loop over their work. These fill a large GPU with a batch, and cost one problem little.
constexpr Shape kOverMatches{256, kMaxGroupSize};
constexpr Shape kOverChunks{512, kMaxGroupSize};
constexpr Shape kOverFinalists{256, kMaxGroupSize};
constexpr Shape kOverProblems{256, kMaxGroupSize};

// LMedS is sure after a few hundred samples, and each costs 31 times as much.
constexpr int kMedianWave = 512;

int wave_size(const FitParams& request, int wanted) {
  return std::min({wanted, request.method == kByMedian ? kMedianWave : kMaxWave,
                   request.max_iterations - request.drawn});
}

}  // namespace

GpuHomography::GpuHomography(const Stream& stream)
    : request_buffer_(stream),
      report_buffer_(stream),
      pools_(stream),
      winners_(stream),
      finalists_(stream) {}

void GpuHomography::record_fit(Plan& plan, const Buffer<PointPair>& matches,
                               const Buffer<float>& distances, const Buffer<int>& counts) {
  plan.upload_rows(request_buffer_, &request_rows_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, fill_pools), kOverMatches, request_buffer_,
              matches, distances, counts, pools_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, search_samples), kOverChunks, request_buffer_,
              pools_, counts, winners_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, optimise_finalists), kOverFinalists,
              request_buffer_, pools_, counts, winners_, finalists_);
  plan.launch(SACCADE_KERNEL(kHomographyProgram, finish_fits), kOverProblems, request_buffer_,
              matches, counts, finalists_, report_buffer_);
}

void GpuHomography::record_download(Plan& plan) {
  plan.download_bytes(&report_bytes_, report_buffer_);
}

void GpuHomography::prepare(std::span<const FitParams> requests, std::size_t capacity,
                            int first_wave) {
  requests_.assign(requests.begin(), requests.end());
  for (FitParams& request : requests_) {
    request.problem_count = static_cast<int>(requests.size());
    request.drawn = 0;
    request.wave = wave_size(request, first_wave);
  }
  reports_.resize(requests.size());
  request_rows_ = {requests_.data(), requests.size_bytes()};
  report_bytes_ = std::as_writable_bytes(std::span(reports_));
  request_buffer_.grow(requests.size());
  report_buffer_.grow(requests.size());
  pools_.grow(capacity);
  winners_.grow(requests.size() * kMaxChunks);
  finalists_.grow(requests.size() * kFinalists);
}

bool GpuHomography::prepare_next_wave() {
  for (std::size_t problem = 0; problem < requests_.size(); ++problem) {
    FitParams& request = requests_[problem];
    request.drawn += request.wave;
    request.wave = reports_[problem].is_unsure != 0 ? wave_size(request, kMaxWave) : 0;
  }
  return std::ranges::any_of(requests_, [](const FitParams& request) { return request.wave > 0; });
}

}  // namespace saccade::detail
