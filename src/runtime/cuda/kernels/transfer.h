// CUDA only: all of a plan's uploads, or all of its downloads, as one kernel. Unlike a graph's copy
// nodes it does them side by side, and needs no hand-over between the copy and compute engines.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// The number of transfers that are passed in the kernel's argument.
INT_CONSTANT(kListedTransfers, 16);
INT_CONSTANT(kTransferChunkBytes, 16);

// One copy: rows at `from`, `stride` bytes apart, are packed at `to`. A range of the launch's
// groups shares the work.
struct Transfer {
  const uchar* from;
  uchar* to;
  unsigned long long stride;
  uint row_bytes, rows;
  int first_group, groups;
};
ASSERT_SIZE(Transfer, 40);

// The kernel's argument, which arrives with the launch. Fetching the same from the host would take
// up to 5 microseconds, so only what does not fit is left there.
struct TransferList {
  Transfer listed[kListedTransfers];
  const Transfer* unlisted;  // One entry for each group after the listed transfers' groups.
  int count, listed_groups;
};

struct alignas(kTransferChunkBytes) TransferChunk {
  uint words[kTransferChunkBytes / 4];
};

DEVICE uint chunks_in_row(const Transfer& copy) {
  return (copy.row_bytes + kTransferChunkBytes - 1) / kTransferChunkBytes;
}

DEVICE void transfer_rows(const Transfer& copy) {
  const uint row_chunks = chunks_in_row(copy);
  for (uint chunk = (group_id() - copy.first_group) * group_size() + item_id();
       chunk < row_chunks * copy.rows; chunk += copy.groups * group_size()) {
    const size_t row = chunk / row_chunks;
    const uint offset = chunk % row_chunks * kTransferChunkBytes;
    const uchar* from = copy.from + row * copy.stride + offset;
    uchar* to = copy.to + row * copy.row_bytes + offset;
    const uint bytes_left = copy.row_bytes - offset;
    if (bytes_left >= kTransferChunkBytes &&
        ((size_t)from | (size_t)to) % kTransferChunkBytes == 0) {
      *(TransferChunk*)to = *(const TransferChunk*)from;
    } else {
      // All are read before any is written, or each would wait for the bus in turn.
      uchar bytes[kTransferChunkBytes];
      UNROLL for (uint byte = 0; byte < kTransferChunkBytes; ++byte) {
        bytes[byte] = byte < bytes_left ? from[byte] : 0;
      }
      UNROLL for (uint byte = 0; byte < kTransferChunkBytes; ++byte) {
        if (byte < bytes_left) to[byte] = bytes[byte];
      }
    }
  }
}

// A group works on one transfer, and a work-item owns one chunk of a row at a time.
KERNEL transfer(const TransferList list) {
  await_earlier_launches();
  LOCAL_STORAGE Transfer fetched;
  if (group_id() < list.listed_groups) {
    int index = list.count - 1;
    while (group_id() < list.listed[index].first_group) --index;
    transfer_rows(list.listed[index]);
  } else if (list.unlisted != nullptr) {
    if (item_id() < (int)(sizeof(Transfer) / sizeof(uint))) {
      ((uint*)&fetched)[item_id()] =
          ((const uint*)&list.unlisted[group_id() - list.listed_groups])[item_id()];
    }
    group_barrier();
    transfer_rows(fetched);
  }
}

END_SHARED_CODE
