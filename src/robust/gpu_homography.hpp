// The robust fit's workspace and launches on a GPU. A run draws one wave of samples for each
// problem, and leaves the best model so far, fully refined:
//
//   fitter.prepare(requests, capacity);
//   do plan.run(); while (fitter.prepare_next_wave());
#pragma once

#include <span>
#include <vector>

#include "robust/kernels/model.h"
#include "runtime/plan.hpp"

namespace saccade::detail {

class GpuHomography {
 public:
  /// Enough to be sure of a homography with 19% inliers, or an affine map with 11%.
  static constexpr int kFirstWave = 8192;

  explicit GpuHomography(const Stream& stream);

  /// Problem n has counts[n] matches, from its request's `first` on; so do its distances, if it
  /// has any. Takes one upload. Any number of plans may record it.
  void record_fit(Plan& plan, const Buffer<PointPair>& matches, const Buffer<float>& distances,
                  const Buffer<int>& counts);
  /// Fills reports(). Takes one download.
  void record_download(Plan& plan);

  /// Starts one or more problems, whose matches all lie below the index `capacity`. `first_wave`
  /// is at most 65,536, the size of the later waves.
  void prepare(std::span<const FitParams> requests, std::size_t capacity,
               int first_wave = kFirstWave);
  /// After a run with the download: returns whether any problem calls for more samples, and sets
  /// up the run that draws them. The matches and counts must be the same then.
  bool prepare_next_wave();

  [[nodiscard]] std::span<const FitReport> reports() const { return reports_; }
  /// For later launches: one report for each problem.
  [[nodiscard]] const Buffer<FitReport>& report_buffer() const { return report_buffer_; }

 private:
  std::vector<FitParams> requests_;
  std::vector<FitReport> reports_;
  Rows request_rows_;
  std::span<std::byte> report_bytes_;
  Buffer<FitParams> request_buffer_;
  Buffer<FitReport> report_buffer_;
  Buffer<PointPair> pools_;
  Buffer<Candidate> winners_;
  Buffer<Candidate> finalists_;
};

}  // namespace saccade::detail
