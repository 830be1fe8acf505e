// CUDA only: 256-bit Hamming distances as a one-bit matrix product, from
// distance = bits(a) + bits(b) - 2 bits(a AND b).
#pragma once

#include "match/kernels/split.h"

// Turing lacks the AND form, and Blackwell has no one-bit tensor cores.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 1000
#define HAS_ONE_BIT_TENSOR_CORES

INT_CONSTANT(kTensorRowBits, 22);  // Leaves ten bits for -256 to 256, and covers the largest set.
INT_CONSTANT(kProductColumns, 8);
INT_CONSTANT(kQuad, 4);

struct TensorTile {
  DescriptorChunk rows[kMatchTile];
  int keys[kMatchTile];  // bits(b) and the row.
};

// Four lanes, a quad, hold one row of each matrix, two words each. With its quad's rows `upper` and
// `lower`, a lane gets bits(a AND b) of each for columns 2 * place and 2 * place + 1.
DEVICE int4 count_common_bits(uint2 upper, uint2 lower, uint2 column) {
  int4 counts;
  asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %10, %10, %10};"
      : "=r"(counts.x), "=r"(counts.y), "=r"(counts.z), "=r"(counts.w)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y),
        "r"(0));
  return counts;
}

DEVICE int count_chunk_bits(DescriptorChunk chunk) {
  int bits = 0;
  UNROLL for (int word = 0; word < kChunkWords; ++word) bits += count_bits(chunk.bits[word]);
  return bits;
}

// Hopper has a three-input minimum, which makes this five instructions and not six.
DEVICE void offer_keys(LeastKeys* keys, int one, int other) {
  const int lower = min(one, other);
  keys->second = min(min(keys->second, max(one, other)), max(keys->least, lower));
  keys->least = min(keys->least, lower);
}

// A quad works on the rows of its four work-items together, and each keeps its own at the end.
DEVICE Nearest search_on_tensor_cores(SearchTask task, TensorTile* tile) {
  constexpr int kKeyPerCommonBit = -(2 << kTensorRowBits);
  const int place = item_id() % kQuad;
  const int quad = item_id() % kTeamSize / kQuad;
  uint2 own[kQuad];
  LeastKeys keys[kQuad];
  UNROLL for (int slot = 0; slot < kQuad; ++slot) {
    own[slot] = ((const uint2*)&task.own[min(item_id() - place + slot, task.own_rows - 1)])[place];
    keys[slot] = {kNoKey, kNoKey};
  }

  for (int first = task.begin; first < task.end; first += kMatchTile) {
    const int row = first + item_id();
    DescriptorChunk fetched = {};
    if (row < task.end) fetched = task.others[row];
    group_barrier();
    tile->rows[item_id()] = fetched;
    tile->keys[item_id()] =
        row < task.end ? (count_chunk_bits(fetched) << kTensorRowBits) + row : kNoKey;
    group_barrier();
    for (int step = 0; step < min(task.end - first, kMatchTile); step += kSearchStep) {
      UNROLL for (int offset = 0; offset < kSearchStep; offset += kProductColumns) {
        const uint2 column = ((const uint2*)&tile->rows[step + offset + quad])[place];
        const int2 base = ((const int2*)&tile->keys[step + offset])[place];
        UNROLL for (int slot = 0; slot < kQuad; slot += 2) {
          const int4 common = count_common_bits(own[slot], own[slot + 1], column);
          offer_keys(&keys[slot], base.x + common.x * kKeyPerCommonBit,
                     base.y + common.y * kKeyPerCommonBit);
          offer_keys(&keys[slot + 1], base.x + common.z * kKeyPerCommonBit,
                     base.y + common.w * kKeyPerCommonBit);
        }
      }
    }
  }

  LeastKeys kept = keys[0];
  UNROLL for (int slot = 0; slot < kQuad; ++slot) {
    UNROLL for (int distance = 1; distance < kQuad; distance *= 2) {
      offer_keys(&keys[slot], __shfl_xor_sync(~0U, keys[slot].least, distance),
                 __shfl_xor_sync(~0U, keys[slot].second, distance));
    }
    if (slot == place) kept = keys[slot];
  }
  const int own_bits = count_chunk_bits(task.own[min(item_id(), task.own_rows - 1)]);
  Nearest nearest = no_nearest();
  offer_keyed_row(&nearest, kept.least, kTensorRowBits, 0, own_bits);
  offer_keyed_row(&nearest, kept.second, kTensorRowBits, 0, own_bits);
  return nearest;
}

#endif
