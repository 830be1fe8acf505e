// The stages that a back end runs for Registration.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "imgproc/kernels/resampling.h"
#include "imgproc/views.hpp"
#include "registration/kernels/patches.h"
#include "registration/kernels/views.h"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/features.hpp"

namespace saccade::detail {

struct StageSettings {
  OrbOptions orb;
  MatchFilter filter;
  bool uses_given_matches = false;  ///< If it is set, ORB serves only the tilted views.
};

struct KeypointMatches {
  /// With given matches, these are the first image's keypoints, with sizes on ORB's scale.
  std::vector<OrbKeypoint> keypoints;
  std::vector<PointPair> pairs;
  std::vector<float> distances;
};

struct AlignParams {
  PairParams pair;
  FitParams keypoint_fit;
  FitParams patch_fit;
};

/// The result of tracking the patches and fitting to them. `pairs` is valid until the next stage.
struct TrackedPatches {
  FitReport fit{};
  std::span<const PointPair> pairs;
  int first_on_grid = 0;   ///< The pairs from this one on are the grid's.
  int usable_on_grid = 0;  ///< The number of the grid's patches that could have been tracked.
};

struct InitialAlignment {
  FitReport keypoint_fit{};
  TrackedPatches tracked;
};

/// A back end keeps a copy of both images and their features. Each pair starts with align(), whose
/// first image is its own argument or that of an earlier set_first() or align(). pixels_on_host(),
/// refine() and fit_views() then work on that pair, in any order. warp() may be called at any time.
class Stages {
 public:
  Stages() = default;
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;
  virtual ~Stages() = default;

  virtual void set_first(const GreyView& first) = 0;
  /// Matches keypoints or takes those given, fits a model and refines it once. A null `first` keeps
  /// the last one.
  virtual InitialAlignment align(const AlignParams& params, const GreyView* first,
                                 const GreyView& second, const KeypointMatches& given) = 0;
  /// Returns the bytes in which both images lie. They last until the next pair.
  virtual const uchar* pixels_on_host(const PairParams& params) = 0;
  /// Tracks the patches from where `guess` puts them, and fits a model to them.
  virtual TrackedPatches refine(const AlignParams& params, const PlanarTransform& guess) = 0;
  /// Renders the views, matches them, and fits a model to each of the kViewPairs. `fit_params`
  /// allows at most one round of RANSAC samples.
  virtual std::span<const FitReport> fit_views(const ViewMatchParams& params,
                                               const FitParams& fit_params) = 0;
  virtual void warp(const ResamplingParams& params, const Rows& image,
                    std::span<std::byte> warped) = 0;
};

inline constexpr Shape kOverPixels{1024, kMaxGroupSize};

/// The first 16-byte boundary after the image, where the next one may start.
inline int end_of(const PackedImage& image) {
  return image.first_byte + divide_up(image.width * image.height, 16) * 16;
}

std::unique_ptr<Stages> make_gpu_stages(std::shared_ptr<Gpu> gpu, const StageSettings& settings);
std::unique_ptr<Stages> make_cpu_stages(ThreadPool& pool, const StageSettings& settings);

}  // namespace saccade::detail
