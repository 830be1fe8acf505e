// Semi-global matching (Hirschmueller 2008) in four passes. The two along the columns take the mean
// of the two along the rows as their costs, so each block hears from the whole image (Bleyer and
// Gelautz 2008). That is more accurate than adding eight paths.
#pragma once

#include "stereo/kernels/costs.h"

BEGIN_SHARED_CODE

// Each pass reads `costs`.
enum {
  kPassRight,  // It writes its path's costs to `sums`.
  kPassLeft,   // It replaces `costs` by the mean of its own and `sums`.
  kPassDown,   // It writes its path's costs to `sums`.
  kPassUp,     // It adds what its path has gathered to `sums`, which then has the totals.
};

INT_CONSTANT(kMaxPathWords, kMaxDisparities / (4 * kTeamSize));
// A path waits for each step, so it loads a batch of this many while it works on the last.
INT_CONSTANT(kPathBatch, 8);
INT_CONSTANT(kFarCost, 1023);

// What a lane needs of the others for the next step.
typedef struct {
  int below, above;  // They are the costs on either side of the lane's disparities.
  int least;
} PathFront;

// `scratch` holds two rounds of three ints for each lane. Rounds take turns, so that one barrier
// serves a step.
DEVICE PathFront share_front(int first, int last, int least, int round, LOCAL int* scratch) {
  const int lane = item_id();
#if defined(__CUDA_ARCH__)
  PathFront front = {__shfl_up_sync(~0U, last, 1), __shfl_down_sync(~0U, first, 1), least};
#if __CUDA_ARCH__ >= 800
  front.least = __reduce_min_sync(~0U, least);
#else
  UNROLL for (int distance = 16; distance > 0; distance /= 2) {
    front.least = min_int(front.least, __shfl_xor_sync(~0U, front.least, distance));
  }
#endif
#else
  LOCAL int* own = scratch + round % 2 * 3 * kTeamSize;
  own[lane] = least;
  own[kTeamSize + lane] = last;
  own[2 * kTeamSize + lane] = first;
  group_barrier();
  PathFront front = {own[kTeamSize + max_int(lane - 1, 0)],
                     own[2 * kTeamSize + min_int(lane + 1, kTeamSize - 1)], kFarCost};
  UNROLL for (int other = 0; other < kTeamSize; ++other) {
    front.least = min_int(front.least, own[other]);
  }
#endif
  if (lane == 0) front.below = kFarCost;
  if (lane == kTeamSize - 1) front.above = kFarCost;
  return front;
}

// What a lane loads for a step.
typedef struct {
  uint costs[kMaxPathWords], sums[kMaxPathWords];
  int grey;
} PathInput;

DEVICE PathInput load_step(const GLOBAL uchar* grey, const GLOBAL uint* costs,
                           const GLOBAL uint* sums, int first, int words, bool is_active,
                           bool reads_sums) {
  PathInput input;
  input.grey = *grey;
  UNROLL for (int word = 0; word < words; ++word) {
    input.costs[word] = is_active ? costs[first + word] : 0U;
    input.sums[word] = is_active && reads_sums ? sums[first + word] : 0U;
  }
  return input;
}

// A lane has `words` words of four disparities. Lanes past the last disparity store nothing.
DEVICE void follow_path(const GLOBAL StereoParams* params, int pass, int words,
                        const GLOBAL uchar* greys, GLOBAL uint* costs, GLOBAL uint* sums,
                        LOCAL int* scratch) {
  const bool is_row = pass == kPassRight || pass == kPassLeft;
  const bool is_second = pass == kPassLeft || pass == kPassUp;
  const int block_words = params->disparities / 4;
  const bool is_active = item_id() * words < block_words;
  const int length = is_row ? params->columns : params->rows;
  const int start = is_second ? length - 1 : 0;
  const int column = is_row ? start : group_id();
  const int row = is_row ? group_id() : start;
  const int sign = is_second ? -1 : 1;
  const int word_step = sign * (is_row ? 1 : params->columns) * block_words;
  const int grey_step = sign * (is_row ? 1 : params->pitch);
  const int first_word = (row * params->columns + column) * block_words + item_id() * words;
  greys += block_index(params->pitch, column, row);

  LOCAL int* penalties = scratch + 6 * kTeamSize;
  UNROLL for (int part = 0; part < 256 / kTeamSize; ++part) {
    const int edge = part * kTeamSize + item_id();
    penalties[edge] = jump_penalty(is_row ? kRowJumpPenalty : kColumnJumpPenalty, edge);
  }
  group_barrier();

  int path[4 * kMaxPathWords];
  UNROLL for (int index = 0; index < 4 * words; ++index) path[index] = 0;
  PathFront front = {0, 0, 0};
  int last_grey = 0;
  const int batch = words < kMaxPathWords ? kPathBatch : kPathBatch / 2;
  PathInput inputs[kPathBatch];
  UNROLL for (int slot = 0; slot < batch; ++slot) {
    const int step = min_int(slot, length - 1);
    inputs[slot] = load_step(greys + step * grey_step, costs, sums, first_word + step * word_step,
                             words, is_active, is_second);
  }
  for (int first = 0; first < length; first += batch) {
    PathInput next[kPathBatch];
    int jumps[kPathBatch];
    UNROLL for (int slot = 0; slot < batch; ++slot) {
      const int step = min_int(first + batch + slot, length - 1);
      next[slot] = load_step(greys + step * grey_step, costs, sums, first_word + step * word_step,
                             words, is_active, is_second);
      jumps[slot] = penalties[abs_int(inputs[slot].grey - last_grey)];
      last_grey = inputs[slot].grey;
    }
    UNROLL for (int slot = 0; slot < batch; ++slot) {
      const bool stores = is_active && first + slot < length;
      int least = kFarCost;
      int below = front.below;
      UNROLL for (int word = 0; word < words; ++word) {
        const uint own_costs = inputs[slot].costs[word];
        uint gathered = 0;
        UNROLL for (int byte = 0; byte < 4; ++byte) {
          const int index = 4 * word + byte;
          const int above = index + 1 < 4 * words ? path[index + 1] : front.above;
          const int stepped =
              min_int(below, above) + (is_row ? kRowStepPenalty : kColumnStepPenalty);
          const int message = min_int(min_int(path[index], stepped) - front.least, jumps[slot]);
          below = path[index];
          path[index] = message + (int)(own_costs >> 8 * byte & 255U);
          least = min_int(least, path[index]);
          gathered += (uint)message << 8 * byte;
        }
        // No sum exceeds a byte, so whole words can be added.
        const uint total = gathered + (pass == kPassUp ? 0U : own_costs) + inputs[slot].sums[word];
        GLOBAL uint* to =
            (pass == kPassLeft ? costs : sums) + first_word + (first + slot) * word_step;
        if (stores) to[word] = pass == kPassLeft ? (total + 0x01010101U) >> 1 & 0x7f7f7f7fU : total;
      }
      front = share_front(is_active ? path[0] : kFarCost, path[4 * words - 1],
                          is_active ? least : kFarCost, slot, scratch);
    }
    UNROLL for (int slot = 0; slot < batch; ++slot) inputs[slot] = next[slot];
  }
}

// A group is one team, which owns a row or a column. Each pass and width is a kernel of its own, so
// that its arrays stay in registers.
#define PATH_KERNEL(name, pass, words)                                                          \
  KERNEL name(const GLOBAL StereoParams* params, const GLOBAL uchar* greys, GLOBAL uint* costs, \
              GLOBAL uint* sums) {                                                              \
    await_earlier_launches_and_hold_the_next();                                                 \
    LOCAL_STORAGE ALIGNED_16 int scratch[6 * kTeamSize + 256];                                  \
    follow_path(params, pass, words, greys, costs, sums, scratch);                              \
  }
#define PATH_KERNELS(words)                          \
  PATH_KERNEL(pass_right_##words, kPassRight, words) \
  PATH_KERNEL(pass_left_##words, kPassLeft, words)   \
  PATH_KERNEL(pass_down_##words, kPassDown, words)   \
  PATH_KERNEL(pass_up_##words, kPassUp, words)

PATH_KERNELS(1)
PATH_KERNELS(2)
PATH_KERNELS(4)

END_SHARED_CODE
