// Shares the groups of one launch of the transfer kernel among a run's copies.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/cuda/kernel_chain.hpp"
#include "runtime/cuda/kernels/transfer.h"
#include "runtime/pinned_staging.hpp"

namespace saccade::detail {

class Transfers {
 public:
  void append_to(KernelChain& chain, CudaGpu& gpu) {
    place_ =
        chain.add(gpu.function(kTransferProgram, "transfer"), {}, {argument_bytes(TransferList{})});
  }

  void clear() { orders_.clear(); }

  /// The GPU must see both addresses.
  void add(const Rows& from, void* to) {
    if (from.bytes() == 0) return;
    orders_.push_back({static_cast<const uchar*>(from.data), static_cast<uchar*>(to),
                       from.stride_bytes, static_cast<uint>(from.row_bytes),
                       static_cast<uint>(from.count)});
  }

  /// Tells the chain of what was added.
  void send(KernelChain& chain, CudaGpu& gpu) {
    if (!place_) return;
    const int count = static_cast<int>(orders_.size());
    const int most = std::clamp(kGroupsInAll / std::max(count, 1), 1, kGroupsForOne);
    TransferList list{.count = std::min(count, kListedTransfers)};
    Transfer* unlisted = nullptr;
    if (count > kListedTransfers) {
      list.unlisted = unlisted = reinterpret_cast<Transfer*>(
          unlisted_.room_for(gpu, sizeof(Transfer) * std::max(count, kGroupsInAll)));
    }
    int groups = 0;
    for (int index = 0; index < count; ++index) {
      Transfer& order = orders_[index];
      order.first_group = groups;
      order.groups =
          std::min<uint>((chunks_in_row(order) * order.rows - 1) / kMaxGroupSize + 1, most);
      groups += order.groups;
      if (index < kListedTransfers) {
        list.listed[index] = order;
        list.listed_groups = groups;
      } else {
        unlisted = std::fill_n(unlisted, order.groups, order);
      }
    }
    chain.change(*place_, std::max(groups, 1), std::as_bytes(std::span(&list, 1)));
  }

 private:
  /// Enough reads in flight to fill PCIe 5, and nearly the card's own memory.
  static constexpr int kGroupsForOne = 128;
  static constexpr int kGroupsInAll = 512;

  std::optional<std::size_t> place_;
  std::vector<Transfer> orders_;
  PinnedStaging unlisted_;
};

}  // namespace saccade::detail
