// Times SLAM on frames in memory, and scores the same run against the truth.
#pragma once

#include <cstddef>
#include <vector>

#include "bench_input.hpp"
#include "bench_job.hpp"
#include "saccade/slam.hpp"

namespace saccade::cli {

struct SlamPass {
  /// Each frame's period, but for the first few: they track nothing, or set up the GPU's plans.
  std::vector<double> milliseconds;
  std::vector<StageTimes> stage_times;
  Trajectory trajectory;  ///< The tracked frames, stamped with their numbers.
  std::size_t under_constrained = 0;
  std::size_t lost = 0;
};

/// The frames at the start of a pass that are not timed. A pass needs more than these.
inline constexpr std::size_t kUntimedFrames = 5;

/// Feeds every frame, from pageable memory, to a Slam that has seen none.
SlamPass run_slam(Slam& slam, const SlamInput& input);

/// The counts of frames, and "ate_rmse" and "surface_error" in metres where there is a truth.
/// The surface is scored where the first tracked frame's true pose puts it, with no fitting.
Json score_slam(const SlamInput& input, const SlamPass& pass, const Mesh& mesh);

/// The times with the default options, beside the score. The case refers to both `host`, whose
/// threads save the frames, and `input`.
BenchCase slam_case(const Device& host, const SlamInput& input, bool with_stage_times);

}  // namespace saccade::cli
