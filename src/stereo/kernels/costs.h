// The census of both images, and the cost of each block at each disparity.
#pragma once

#include "stereo/kernels/block_maths.h"

BEGIN_SHARED_CODE

// The images lie in one buffer, and each starts on a multiple of 16 bytes.
DEVICE int image_bytes(int width, int height) { return divide_up(width * height, 16) * 16; }

DEVICE int pixel_at(const GLOBAL uchar* image, int width, int height, int x, int y) {
  return image[clamp_int(y, 0, height - 1) * width + clamp_int(x, 0, width - 1)];
}

// A work-item owns a census word at a time. The right image's words follow the left's.
KERNEL take_census(const GLOBAL StereoParams* params, const GLOBAL uchar* images,
                   GLOBAL uint* census, GLOBAL uchar* greys, GLOBAL int* votes) {
  await_earlier_launches();
  const int offsets[kCensusPairs][2] = CENSUS_OFFSETS;
  const int width = params->width;
  const int height = params->height;
  const int row_words = 2 * params->columns;
  const int words = row_words * params->rows;
  for (int index = global_id(); index < 2 * words; index += global_size()) {
    const bool is_left = index < words;
    const GLOBAL uchar* image = images + (is_left ? 0 : image_bytes(width, height));
    const int x = index % row_words;
    const int row = (is_left ? index : index - words) / row_words;
    uint word = 0;
    int grey = 2;
    UNROLL for (int lower = 0; lower < 2; ++lower) {
      const int y = 2 * row + lower;
      const int centre = pixel_at(image, width, height, x, y);
      UNROLL for (int bit = 0; bit < 2 * kCensusPairs; ++bit) {
        const int sign = bit < kCensusPairs ? 1 : -1;
        const int other = pixel_at(image, width, height, x + sign * offsets[bit % kCensusPairs][0],
                                   y + sign * offsets[bit % kCensusPairs][1]);
        word |= other > centre ? 1U << (16 * lower + bit) : 0U;
      }
      grey += centre + pixel_at(image, width, height, x + 1, y);
    }
    census[index] = word;
    if (is_left && x % 2 == 0) {
      greys[block_index(params->pitch, x / 2, row)] = (uchar)(grey / 4);
      votes[index / 2] = kNoVote;
    }
  }
}

// Sixteen costs of one block, at consecutive disparities.
typedef struct ALIGNED_16 {
  uint words[4];
} CostChunk;

// A work-item owns a chunk at a time.
KERNEL compute_costs(const GLOBAL StereoParams* params, const GLOBAL uint* census,
                     GLOBAL uint* costs) {
  await_earlier_launches_and_hold_the_next();
  const int columns = params->columns;
  const int blocks = columns * params->rows;
  const int chunks = params->disparities / 16;
  for (int index = global_id(); index < blocks * chunks; index += global_size()) {
    const int block = index / chunks;
    const int first = index % chunks * 16;
    // It is where the block's left column lands at the chunk's first disparity.
    const int x = 2 * (block % columns) - first;
    const GLOBAL uint* right = census + 2 * (blocks + block) - first;
    const uint left_even = census[2 * block];
    const uint left_odd = census[2 * block + 1];
    CostChunk chunk = {{0, 0, 0, 0}};
    uint odd = x >= 0 ? right[1] : 0U;
    UNROLL for (int step = 0; step < 16; ++step) {
      const uint even = x >= step ? right[-step] : 0U;
      const int distance = count_bits(left_even ^ even) + count_bits(left_odd ^ odd);
      const int cost = x >= step ? min_int(distance, kMaxBlockCost) : kOutOfViewCost;
      chunk.words[step / 4] |= (uint)cost << 8 * (step % 4);
      odd = even;
    }
    ((GLOBAL CostChunk*)costs)[index] = chunk;
  }
}

END_SHARED_CODE
