// The public HomographyEstimator: checks and centres its input, hands it to the device's back end
// in slices, and makes the results.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/limits.hpp"
#include "robust/cpu_homography.hpp"
#include "robust/gpu_homography.hpp"
#include "robust/precision.hpp"
#include "runtime/device_context.hpp"
#include "saccade/error.hpp"
#include "saccade/homography.hpp"

namespace saccade {
namespace detail {
namespace {

// The most problems of a batch that are solved at once, as a slice. This bounds the workspace and a
// kernel's time.
constexpr std::size_t kMaxSliceProblems = 1024;

// A threshold over this share of the matches' extent is loose. It may take in chance inliers that
// hide a small cluster, so a problem with no model is tried again at half of it, up to so many
// times.
constexpr float kLooseThreshold = 0.01F;
constexpr int kMaxHalvings = 4;

template <class Real>
void check_problem(const FitProblem<Real>& problem) {
  if (problem.matches.size() > kMaxFitMatches) {
    throw LimitExceeded(fmt::format("there are {} matches; the limit is {}", problem.matches.size(),
                                    kMaxFitMatches));
  }
  if (!problem.distances.empty() && problem.distances.size() != problem.matches.size()) {
    throw InvalidArgument(
        fmt::format("there are {} distances for {} matches; give one each or none",
                    problem.distances.size(), problem.matches.size()));
  }
}

}  // namespace

class HomographyBackend {
 public:
  HomographyBackend(Device device, const HomographyOptions& options)
      : device_(std::move(device)), options_(options) {}
  HomographyBackend(const HomographyBackend&) = delete;
  HomographyBackend& operator=(const HomographyBackend&) = delete;
  virtual ~HomographyBackend() = default;

  template <class Real>
  void estimate(std::span<const FitProblem<Real>> problems, std::span<HomographyFit> fits) {
    std::ranges::for_each(problems, check_problem<Real>);
    while (!problems.empty()) {
      const std::size_t taken = lay_out(problems);
      solve_slice(problems.first(taken), fits);
      problems = problems.subspan(taken);
      fits = fits.subspan(taken);
    }
  }

 protected:
  /// The problems' centred matches end to end, in pinned memory.
  struct Slice {
    std::vector<FitParams> all_params;
    std::vector<int> counts;
    std::span<PointPair> pairs;
    std::span<float> distances;
  };

  [[nodiscard]] DeviceContext& context() const { return *DeviceContext::of(device_); }

 private:
  using Masks = std::vector<std::uint8_t>;

  virtual std::span<const FitReport> search(const Slice& slice) = 0;

  /// Makes room for as many of the problems as a slice takes, and returns their number.
  template <class Real>
  std::size_t lay_out(std::span<const FitProblem<Real>> problems) {
    slice_.all_params.clear();
    std::size_t total = 0;
    for (const auto& problem : problems.first(std::min(problems.size(), kMaxSliceProblems))) {
      if (total + problem.matches.size() > kMaxFitMatches) break;
      slice_.all_params.push_back({.first = static_cast<int>(total)});
      total += problem.matches.size();
    }
    if (total > capacity_ || !staging_) {
      const std::size_t capacity = std::bit_ceil(total);
      staging_ = device_.allocate_pinned(capacity * (sizeof(PointPair) + sizeof(float)));
      capacity_ = capacity;
    }
    auto* pairs = static_cast<PointPair*>(staging_.get());
    slice_.pairs = {pairs, total};
    slice_.distances = {reinterpret_cast<float*>(pairs + capacity_), total};
    slice_.counts.resize(slice_.all_params.size());
    centrings_.resize(slice_.all_params.size());
    return slice_.all_params.size();
  }

  template <class Real>
  void solve_slice(std::span<const FitProblem<Real>> problems, std::span<HomographyFit> fits) {
    const int count = static_cast<int>(problems.size());
    context().pool().for_each(count, [&](int index) {
      const int first = slice_.all_params[index].first;
      const Centring centring = centre_matches(problems[index], slice_.pairs.data() + first,
                                               slice_.distances.data() + first);
      slice_.all_params[index] =
          make_fit_params(options_, centring.extents, !problems[index].distances.empty());
      slice_.all_params[index].first = first;
      slice_.counts[index] = centring.count;
      centrings_[index] = centring;
    });
    const std::span<const FitReport> reports = search(slice_);
    reports_.assign(reports.begin(), reports.end());
    for (int halving = 0; halving < kMaxHalvings && tighten_unsolved(); ++halving) {
      for (int index = 0; const FitReport& report : search(slice_)) {
        if (report.status == kFitFound) reports_[index] = report;
        ++index;
      }
    }
    const std::shared_ptr<Masks> masks = unused_masks();
    masks->assign(slice_.pairs.size(), 0);
    context().pool().for_each(count, [&](int index) {
      fits[index] = make_fit(index, reports_[index], problems[index].matches, masks);
    });
  }

  /// Halves the loose thresholds that gave no model, and empties the other problems. Returns
  /// whether there were any.
  bool tighten_unsolved() {
    if (options_.method == FitMethod::lmeds) return false;
    bool has_any = false;
    for (std::size_t index = 0; index < reports_.size(); ++index) {
      FitParams& params = slice_.all_params[index];
      if (reports_[index].status != kFitFound && reports_[index].reason != kTooFewMatches &&
          params.threshold > kLooseThreshold * centrings_[index].extents.most) {
        params.threshold /= 2;
        params.min_height = std::min(params.min_height, params.threshold);
        has_any = true;
      } else {
        slice_.counts[index] = 0;
      }
    }
    return has_any;
  }

  template <class Real>
  [[nodiscard]] HomographyFit make_fit(int index, const FitReport& report,
                                       std::span<const Correspondence<Real>> matches,
                                       const std::shared_ptr<Masks>& masks) const {
    const FitParams& params = slice_.all_params[index];
    std::uint8_t* mask = masks->data() + params.first;
    HomographyFit fit;
    fit.status_ = static_cast<FitStatus>(report.status);
    fit.reason_ = static_cast<FitReason>(report.reason);
    fit.iterations_ = report.iterations;
    fit.mask_owner_ = masks;
    fit.mask_ = {mask, matches.size()};
    fit.threshold_ =
        fit && options_.method == FitMethod::lmeds ? report.best.radius : options_.threshold;
    if (!fit) return fit;
    fit.homography_ = final_matrix(params, report, centrings_[index].origin, matches);
    const Support support = mark_inliers(fit.homography_, fit.threshold_, matches, mask);
    fit.inliers_ = support.inliers;
    fit.residual_ = support.residual;
    return fit;
  }

  /// Returns a mask buffer that no result holds. There are two, because a caller often holds the
  /// last result while asking for the next.
  std::shared_ptr<Masks> unused_masks() {
    std::swap(masks_[0], masks_[1]);
    if (masks_[0].use_count() != 1) masks_[0] = std::make_shared<Masks>();
    // Another thread may have been the last to read them.
    std::atomic_thread_fence(std::memory_order_acquire);
    return masks_[0];
  }

  Device device_;
  HomographyOptions options_;
  Slice slice_;
  std::vector<Centring> centrings_;
  std::vector<FitReport> reports_;
  std::shared_ptr<void> staging_;
  std::size_t capacity_ = 0;
  std::array<std::shared_ptr<Masks>, 2> masks_;
};

namespace {

class HomographyOnGpu final : public HomographyBackend {
 public:
  HomographyOnGpu(const Device& device, const HomographyOptions& options)
      : HomographyBackend(device, options) {
    first_round_plan_.upload_rows(pairs_, &pair_rows_);
    first_round_plan_.upload_rows(distances_, &distance_rows_);
    first_round_plan_.upload_rows(counts_, &count_rows_);
    for (Plan* plan : {&first_round_plan_, &later_round_plan_}) {
      fitter_.record_fit(*plan, pairs_, distances_, counts_);
      fitter_.record_download(*plan);
    }
  }

 private:
  std::span<const FitReport> search(const Slice& slice) override {
    // Capacities are powers of two, so that a stream of problems of varied size soon stops
    // reallocating.
    const std::size_t capacity = std::bit_ceil(slice.pairs.size());
    pairs_.grow(capacity);
    distances_.grow(capacity);
    counts_.grow(slice.counts.size());
    const bool has_distances = std::ranges::any_of(slice.all_params, &FitParams::has_distances);
    pair_rows_ = {slice.pairs.data(), slice.pairs.size_bytes()};
    distance_rows_ = {slice.distances.data(), has_distances ? slice.distances.size_bytes() : 0};
    count_rows_ = {slice.counts.data(), std::span(slice.counts).size_bytes()};
    fitter_.prepare(slice.all_params, capacity);
    first_round_plan_.run();
    InterruptWatch watch;
    while (fitter_.prepare_next_round() && !watch.is_interrupted()) later_round_plan_.run();
    watch.rethrow();
    return fitter_.reports();
  }

  Stream stream_{context().gpu()};
  Rows pair_rows_;
  Rows distance_rows_;
  Rows count_rows_;
  Buffer<PointPair> pairs_{stream_};
  Buffer<float> distances_{stream_};
  Buffer<int> counts_{stream_};
  GpuHomography fitter_{stream_};
  Plan first_round_plan_{stream_};
  Plan later_round_plan_{stream_};
};

class HomographyOnCpu final : public HomographyBackend {
 public:
  using HomographyBackend::HomographyBackend;

 private:
  // A result depends on its problem alone, so the threads may take the problems as they come.
  std::span<const FitReport> search(const Slice& slice) override {
    const int count = static_cast<int>(slice.all_params.size());
    solved_.resize(count);
    std::atomic<int> next = 0;
    std::atomic<int> done = 0;
    InterruptWatch watch;
    context().pool().for_each(std::min(count, context().pool().threads()), [&](int worker) {
      for (int index = next++; index < count; index = next++) {
        const FitParams& params = slice.all_params[index];
        solved_[index] = fitters_[worker].fit(
            params, slice.pairs.subspan(params.first, slice.counts[index]),
            slice.distances.subspan(params.first, slice.counts[index]), &watch);
        ++done;
      }
      while (watch.relies_on_this_thread() && done < count && !watch.is_interrupted())
        std::this_thread::yield();
    });
    watch.rethrow();
    return solved_;
  }

  std::vector<CpuHomography> fitters_{static_cast<std::size_t>(context().pool().threads())};
  std::vector<FitReport> solved_;
};

template <class Real>
HomographyFit estimate_one(HomographyBackend& backend, const FitProblem<Real>& problem) {
  HomographyFit fit;
  backend.estimate(std::span(&problem, 1), std::span(&fit, 1));
  return fit;
}

template <class Real>
std::vector<HomographyFit> estimate_all(HomographyBackend& backend,
                                        std::span<const FitProblem<Real>> problems) {
  std::vector<HomographyFit> fits(problems.size());
  backend.estimate(problems, fits);
  return fits;
}

}  // namespace
}  // namespace detail

HomographyEstimator::HomographyEstimator(const Device& device, const HomographyOptions& options) {
  detail::check_homography_options(options);
  if (device.backend() == Backend::cpu) {
    backend_ = std::make_unique<detail::HomographyOnCpu>(device, options);
  } else {
    backend_ = std::make_unique<detail::HomographyOnGpu>(device, options);
  }
}
HomographyEstimator::HomographyEstimator(HomographyEstimator&& other) noexcept = default;
HomographyEstimator& HomographyEstimator::operator=(HomographyEstimator&& other) noexcept = default;
HomographyEstimator::~HomographyEstimator() = default;

HomographyFit HomographyEstimator::estimate(std::span<const Correspondence<float>> matches,
                                            std::span<const float> distances) {
  return detail::estimate_one<float>(*backend_, {matches, distances});
}

HomographyFit HomographyEstimator::estimate(std::span<const Correspondence<double>> matches,
                                            std::span<const float> distances) {
  return detail::estimate_one<double>(*backend_, {matches, distances});
}

std::vector<HomographyFit> HomographyEstimator::estimate_batch(
    std::span<const FitProblem<float>> problems) {
  return detail::estimate_all(*backend_, problems);
}

std::vector<HomographyFit> HomographyEstimator::estimate_batch(
    std::span<const FitProblem<double>> problems) {
  return detail::estimate_all(*backend_, problems);
}

}  // namespace saccade
