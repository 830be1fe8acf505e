// CUDA only: a plan's uploads and downloads, as a kernel that reads its orders from pinned host
// memory. Unlike a graph's copy nodes it takes new addresses for free, does all of a plan's
// copies at once, and needs no hand-over between the copy and compute engines.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kMaxTransfers, 8);
INT_CONSTANT(kTransferChunkBytes, 16);

// Rows at `from`, `stride` apart, go end to end to `to`.
struct Transfer {
  const uchar* from;
  uchar* to;
  unsigned long long stride;
  uint row_bytes;
  uint rows;
};
ASSERT_SIZE(Transfer, 32);

struct alignas(kTransferChunkBytes) TransferChunk {
  uint words[kTransferChunkBytes / 4];
};

// A work-item owns one chunk of a row at a time.
DEVICE void transfer_rows(const Transfer& order, uint first_chunk, uint chunk_step) {
  const uint row_chunks = (order.row_bytes + kTransferChunkBytes - 1) / kTransferChunkBytes;
  for (uint chunk = first_chunk; chunk < row_chunks * order.rows; chunk += chunk_step) {
    const size_t row = chunk / row_chunks;
    const uint offset = chunk % row_chunks * kTransferChunkBytes;
    const uchar* from = order.from + row * order.stride + offset;
    uchar* to = order.to + row * order.row_bytes + offset;
    const uint bytes_left = order.row_bytes - offset;
    if (bytes_left >= kTransferChunkBytes &&
        ((size_t)from | (size_t)to) % kTransferChunkBytes == 0) {
      *(TransferChunk*)to = *(const TransferChunk*)from;
    } else {
      for (uint byte = 0; byte < bytes_left && byte < kTransferChunkBytes; ++byte) {
        to[byte] = from[byte];
      }
    }
  }
}

// Each order starts in a group of its own, so that short ones do not queue for the bus in turn.
KERNEL transfer(const Transfer* orders, int count) {
  LOCAL_STORAGE Transfer fetched[kMaxTransfers];
  if (item_id() < count * (int)(sizeof(Transfer) / sizeof(uint))) {
    ((uint*)fetched)[item_id()] = ((const uint*)orders)[item_id()];
  }
  group_barrier();
  for (int index = 0; index < count; ++index) {
    const int group = (group_id() + 1 + index) % group_count();
    transfer_rows(fetched[index], group * group_size() + item_id(), global_size());
  }
}

// One group's share of a transfer: of every `parts` runs of chunks, that numbered `part`.
struct TransferShare {
  Transfer order;
  uint part, parts;
};
ASSERT_SIZE(TransferShare, 40);

// For more orders than every group could fetch: each has a share of its own.
KERNEL transfer_shares(const TransferShare* shares) {
  LOCAL_STORAGE TransferShare share;
  if (item_id() < (int)(sizeof(TransferShare) / sizeof(uint))) {
    ((uint*)&share)[item_id()] = ((const uint*)(shares + group_id()))[item_id()];
  }
  group_barrier();
  transfer_rows(share.order, share.part * group_size() + item_id(), share.parts * group_size());
}

END_SHARED_CODE
