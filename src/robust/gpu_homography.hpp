// The RANSAC estimator's workspace and launches on a GPU.
#pragma once

#include <span>
#include <vector>

#include "robust/kernels/model.h"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// One run of a plan draws a round of samples for each problem, and leaves the best model so far,
/// fully refined. Call record_fit and record_download once for each plan. Then, for each input:
///
///   fitter.prepare(params, capacity);
///   do plan.run(); while (fitter.prepare_next_round());
///   use(fitter.reports());
class GpuHomography {
 public:
  /// These samples meet the stopping rule for a homography with 19% inliers, or an affine map with
  /// 11%.
  static constexpr int kFirstRoundSize = 8192;

  explicit GpuHomography(const Stream& stream);

  /// Problem n has counts[n] matches, from its FitParams::first on, and as many distances if it has
  /// any. This uses one of the plan's uploads. Any number of plans may record it.
  void record_fit(Plan& plan, const Buffer<PointPair>& matches, const Buffer<float>& distances,
                  const Buffer<int>& counts);
  /// Makes the plan fill reports(). This uses one of its downloads.
  void record_download(Plan& plan);

  /// Starts one or more problems, whose matches all lie below the index `capacity`.
  /// `first_round_size` is at most 65,536 samples, the size of the later rounds.
  void prepare(std::span<const FitParams> all_params, std::size_t capacity,
               int first_round_size = kFirstRoundSize);
  /// Call this after a run with the download. It returns whether any problem needs more samples,
  /// and sets up the run that draws them. The matches and counts must not change before that run.
  bool prepare_next_round();

  [[nodiscard]] std::span<const FitReport> reports() const { return reports_; }
  /// Holds one report for each problem, for later launches to read.
  [[nodiscard]] const Buffer<FitReport>& report_buffer() const { return report_buffer_; }

 private:
  std::vector<FitParams> params_;
  std::vector<FitReport> reports_;
  Rows params_rows_;
  std::span<std::byte> report_bytes_;
  Buffer<FitParams> params_buffer_;
  Buffer<FitReport> report_buffer_;
  Buffer<PointPair> subsets_;
  Buffer<Hypothesis> chunk_bests_;
  Buffer<Hypothesis> lo_results_;
};

}  // namespace saccade::detail
