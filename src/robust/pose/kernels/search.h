// One round of RANSAC for a camera's pose: thousands of samples are solved and scored.
#pragma once

#include "robust/pose/kernels/layout.h"

BEGIN_SHARED_CODE

typedef float Real;
DEVICE Real real(float value) { return value; }
DEVICE Real real_sqrt(Real value) { return sqrtf(value); }

#include "robust/pose/kernels/models.h"

INT_CONSTANT(kPoseRoundBits, 14);
INT_CONSTANT(kMaxPoseRound, 1 << kPoseRoundBits);
// A key's low bits tell the sample and its solution, and the rest of its 31 the score.
INT_CONSTANT(kPoseKeyShift, kPoseRoundBits + 3);
// A round's samples are dealt to this many heats, each of which has one winner.
INT_CONSTANT(kPoseHeats, 16);

// The host uploads it with zeros for the last two.
typedef struct {
  int kind;
  int count;  // The matches, whose columns are `pitch` apart.
  int pitch;
  uint seed;
  int first_sample;
  int samples;
  float threshold;
  int hypotheses;
  int best_keys[kPoseHeats];
} PoseRound;
ASSERT_SIZE(PoseRound, 96);

// A work-item owns a sample at a time, and lists its solutions in no fixed order.
KERNEL solve_pose_samples(GLOBAL PoseRound* round, const GLOBAL float* matches,
                          GLOBAL ScoredPose* hypotheses) {
  await_earlier_launches();
  const int kind = round->kind;
  const int size = sample_size_of(kind);
  for (int number = global_id(); number < round->samples; number += global_size()) {
    int indices[kMaxSampleSize];
    draw_indices(round->seed, round->first_sample + number, size, round->count, indices);
    float sample[kMaxSampleSize * kMatchSize];
    UNROLL for (int entry = 0; entry < kMaxSampleSize * kMatchSize; ++entry) {
      const int index = entry / kMatchSize < size ? indices[entry / kMatchSize] : 0;
      sample[entry] = matches[entry % kMatchSize * round->pitch + index];
    }
    float models[kMaxSolutions * kModelSize];
    solve_pose_sample(kind, sample, models);
    int valid = 0;
    for (int solution = 0; solution < solution_count_of(kind); ++solution)
      valid += fabsf(models[kModelSize * solution]) < 2.0f ? 1 : 0;
    GLOBAL ScoredPose* next = hypotheses + atomic_add_int(&round->hypotheses, valid);
    for (int solution = 0; solution < solution_count_of(kind); ++solution) {
      const bool is_valid = fabsf(models[kModelSize * solution]) < 2.0f;
      if (!is_valid) continue;
      UNROLL for (int entry = 0; entry < kModelSize; ++entry) next->model[entry] =
          models[kModelSize * solution + entry];
      next->key = solution << kPoseRoundBits | number;
      ++next;
    }
  }
}

// The hypotheses that a team scores at once, so that each match is loaded for several.
INT_CONSTANT(kTeamHypotheses, 2);

// A team owns a few hypotheses at a time, and its work-items share out the matches.
KERNEL score_pose_hypotheses(GLOBAL PoseRound* round, const GLOBAL float* matches,
                             GLOBAL ScoredPose* hypotheses) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int kind = round->kind;
  const int count = round->count;
  const int pitch = round->pitch;
  const int total = round->hypotheses;
  const float slope = -1.0f / square(round->threshold);
  const int in_group = group_size() / kTeamSize * kTeamHypotheses;
  for (int start = group_id() * in_group; start < total; start += group_count() * in_group) {
    const int first = start + item_id() / kTeamSize * kTeamHypotheses;
    float models[kTeamHypotheses * kModelSize];
    UNROLL for (int entry = 0; entry < kTeamHypotheses * kModelSize; ++entry) models[entry] =
        hypotheses[min_int(first + entry / kModelSize, total - 1)].model[entry % kModelSize];
    float scores[kTeamHypotheses];
    UNROLL for (int own = 0; own < kTeamHypotheses; ++own) scores[own] = 0.0f;
    for (int index = item_id() % kTeamSize; index < count; index += 4 * kTeamSize) {
      float match[4 * kMatchSize];
      UNROLL for (int entry = 0; entry < 4 * kMatchSize; ++entry) match[entry] =
          matches[entry % kMatchSize * pitch + index + entry / kMatchSize * kTeamSize];
      UNROLL for (int task = 0; task < 4 * kTeamHypotheses; ++task) {
        const int own = task % kTeamHypotheses;
        scores[own] += msac_gain(pose_error(kind, models + kModelSize * own,
                                            match + task / kTeamHypotheses * kMatchSize),
                                 slope);
      }
    }
    UNROLL for (int own = 0; own < kTeamHypotheses; ++own) {
      const float score = team_sum(scores[own], scratch);
      if (item_id() % kTeamSize == own && first + own < total) {
        GLOBAL ScoredPose* hypothesis = hypotheses + first + own;
        const int rating = (int)(score / (float)count * (float)((1 << (31 - kPoseKeyShift)) - 1));
        hypothesis->score = score;
        hypothesis->key |= rating << kPoseKeyShift;
        atomic_max_int(&round->best_keys[hypothesis->key % kPoseHeats], hypothesis->key);
      }
    }
  }
}

// A work-item owns a hypothesis at a time. A heat whose best key is 0 has no winner.
KERNEL collect_winners(const GLOBAL PoseRound* round, const GLOBAL ScoredPose* hypotheses,
                       GLOBAL ScoredPose* winners) {
  await_earlier_launches();
  if (global_id() < kPoseHeats && round->best_keys[global_id()] == 0)
    winners[global_id()].score = 0.0f;
  for (int index = global_id(); index < round->hypotheses; index += global_size()) {
    const int key = hypotheses[index].key;
    if (key != 0 && key == round->best_keys[key % kPoseHeats])
      winners[key % kPoseHeats] = hypotheses[index];
  }
}

END_SHARED_CODE
