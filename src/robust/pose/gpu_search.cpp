#include "robust/pose/gpu_search.hpp"

#include <algorithm>

#include "robust/pose/kernels/search.h"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

extern const Program kPoseProgram;

namespace {

// A solver is one long chain of arithmetic, so small groups spread the samples over all of a GPU.
constexpr Shape kOverSamples{kMaxPoseRound / kTeamSize, kTeamSize};
constexpr Shape kOverScores{2048, 128};
constexpr Shape kOverHypotheses{128, kMaxGroupSize};
// Fewer matches take less time to optimise on, and so get more starts: this many in all.
constexpr int kLoMatches = 6000;
constexpr int kMinLoStarts = 3;

}  // namespace

struct GpuPoseSearch::Workspace {
  Stream stream;
  PoseRound round{};
  Rows match_rows{};
  std::array<ScoredPose, kPoseHeats> winners{};
  std::span<std::byte> winner_bytes = std::as_writable_bytes(std::span(winners));
  Buffer<PoseRound> round_buffer{stream};
  Buffer<float> matches{stream, kMatchSize* kMaxSubsetSize};
  Buffer<ScoredPose> hypotheses{stream, kMaxPoseRound* kMaxSolutions};
  Buffer<ScoredPose> winner_buffer{stream, kPoseHeats, NewRoom::zeroed};
  Plan plan{stream};
};

GpuPoseSearch::GpuPoseSearch(const Device& device)
    : workspace_(new Workspace{Stream(DeviceContext::of(device)->gpu())}) {
  Workspace& own = *workspace_;
  own.plan.upload(own.round_buffer, &own.round);
  own.plan.upload_rows(own.matches, &own.match_rows);
  own.plan.launch_looping(SACCADE_KERNEL(kPoseProgram, solve_pose_samples), kOverSamples,
                          own.round_buffer, own.matches, own.hypotheses);
  own.plan.launch_looping(SACCADE_KERNEL(kPoseProgram, score_pose_hypotheses), kOverScores,
                          own.round_buffer, own.matches, own.hypotheses);
  own.plan.launch_looping(SACCADE_KERNEL(kPoseProgram, collect_winners), kOverHypotheses,
                          own.round_buffer, own.hypotheses, own.winner_buffer);
  own.plan.download_bytes(&own.winner_bytes, own.winner_buffer);
}

GpuPoseSearch::~GpuPoseSearch() = default;

Rounds GpuPoseSearch::rounds_for(int kind, int max_iterations) {
  return {kind == kAbsoluteModel ? 1024 : 12'288, kMaxPoseRound, max_iterations};
}

std::span<const ScoredPose> GpuPoseSearch::draw(const PoseTask& task, int first, int end) {
  Workspace& own = *workspace_;
  const MatchColumns& matches = task.matches;
  own.round = {task.kind, matches.count, matches.padded_count(), task.seed,
               first,     end - first,   task.threshold};
  own.match_rows = first > 0 ? Rows{}
                             : Rows{matches.values, sizeof(float) * matches.padded_count(),
                                    kMatchSize, sizeof(float) * matches.pitch};
  own.plan.run();
  std::ranges::stable_sort(own.winners, std::greater{}, &ScoredPose::score);
  // Two views have many local optima, and an absolute pose few.
  const int starts = std::clamp(kLoMatches / matches.count, kMinLoStarts, kPoseHeats);
  return std::span(own.winners).first(task.kind == kAbsoluteModel ? 1 : starts);
}

}  // namespace saccade::detail
