// Shares the groups of one launch of the transfer kernel among a run's copies.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/cuda/kernel_chain.hpp"
#include "runtime/cuda/kernels/transfer.h"
#include "runtime/pinned_staging.hpp"

namespace saccade::detail {

/// Call append_to once. Then, for each run, call clear, add for each copy, and send.
class Transfers {
 public:
  void append_to(KernelChain& chain, CudaGpu& gpu) {
    place_ =
        chain.add(gpu.function(kTransferProgram, "transfer"), {}, {argument_bytes(TransferList{})});
  }

  void clear() { copies_.clear(); }

  /// The GPU must see both addresses.
  void add(const Rows& from, void* to) {
    if (from.bytes() == 0) return;
    copies_.push_back({static_cast<const uchar*>(from.data), static_cast<uchar*>(to),
                       from.stride_bytes, static_cast<uint>(from.row_bytes),
                       static_cast<uint>(from.count)});
  }

  /// Sets the chain's transfer kernel to do the copies that were added.
  void send(KernelChain& chain, CudaGpu& gpu) {
    if (!place_) return;
    const int count = static_cast<int>(copies_.size());
    const int most = std::clamp(kGroupBudget / std::max(count, 1), 1, kMaxGroupsPerCopy);
    TransferList list{.count = std::min(count, kListedTransfers)};
    Transfer* unlisted = nullptr;
    if (count > kListedTransfers) {
      list.unlisted = unlisted = reinterpret_cast<Transfer*>(
          unlisted_.room_for(gpu, sizeof(Transfer) * std::max(count, kGroupBudget)));
    }
    int groups = 0;
    for (int index = 0; index < count; ++index) {
      Transfer& copy = copies_[index];
      copy.first_group = groups;
      copy.groups = std::min<uint>((chunks_in_row(copy) * copy.rows - 1) / kMaxGroupSize + 1, most);
      groups += copy.groups;
      if (index < kListedTransfers) {
        list.listed[index] = copy;
        list.listed_groups = groups;
      } else {
        unlisted = std::fill_n(unlisted, copy.groups, copy);
      }
    }
    chain.change(*place_, std::max(groups, 1), std::as_bytes(std::span(&list, 1)));
  }

 private:
  /// The most groups for one copy. They keep enough reads in flight to saturate PCIe 5, and nearly
  /// the card's own memory.
  static constexpr int kMaxGroupsPerCopy = 128;
  /// The groups that a launch's copies share, though each copy gets at least one.
  static constexpr int kGroupBudget = 512;

  std::optional<std::size_t> place_;
  std::vector<Transfer> copies_;
  PinnedStaging unlisted_;
};

}  // namespace saccade::detail
