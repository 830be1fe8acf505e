// Times SLAM on frames in memory, and scores the same run against the truth.
#pragma once

#include <cstddef>
#include <vector>

#include "bench/job.hpp"
#include "bench/slam_input.hpp"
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

struct PinnedFrames {
  std::shared_ptr<void> memory;
  std::vector<Frame> views;
};

/// Copies the first `count` frames into the device's pinned memory.
PinnedFrames pin(const Device& device, const SlamInput& input, std::size_t count);

/// The frames at the start of a pass that are not timed. A pass needs more than these.
inline constexpr std::size_t kUntimedFrames = 5;

/// Feeds every frame, from pageable memory, to a Slam that has seen none.
SlamPass run_slam(Slam& slam, const SlamInput& input);

/// The counts of frames, and "ate_rmse" and "surface_error" in metres where there is a truth.
/// The surface is scored where the first tracked frame's true pose puts it, with no fitting.
Json score_slam(const SlamInput& input, const SlamPass& pass, const Mesh& mesh);

/// A row: the times with those options, beside the score.
Json measure_slam(const Device& device, const SlamInput& input, const SlamOptions& options,
                  bool with_stage_times);

/// A quicker row, with no score, from at most the first `count` frames.
Json time_frames(const Device& device, const SlamInput& input, const SlamOptions& options,
                 std::size_t count);

/// The times with the default options, beside the score. The case refers to both `host`, whose
/// threads save the frames, and `input`.
BenchCase slam_case(const Device& host, const SlamInput& input, bool with_stage_times);

// The other jobs that read depth frames; slam_parts.cpp has them.

/// SLAM with all that colour adds; `input` has it.
void bench_color(const AddCase& add, const SlamInput& input, bool with_stage_times);
/// The preset, with the settings that KFusion's own figures were measured at.
void bench_kfusion(const AddCase& add, const SlamInput& input, bool with_stage_times);
/// SLAM that finds moving objects: on the input as it is, and with people who cross it.
/// planning.cpp has it.
void bench_moving(const AddCase& add, const SlamInput& input, bool with_stage_times);
/// Eight scans of the input at once, each on a thread of its own. overlap.cpp has it.
void bench_eight_scans(const AddCase& add, const SlamInput& input, bool with_stage_times);
/// The mesh of the whole input's map.
void bench_mesh(const AddCase& add, const SlamInput& input, bool with_stage_times);
/// A frame's time for many shapes of the tracker's reduction, on GPUs.
void bench_reduction(const AddCase& add, const SlamInput& input, bool with_stage_times);

}  // namespace saccade::cli
