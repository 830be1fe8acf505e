// A pool of result objects, each reused once no handle holds it.
#pragma once

#include <atomic>
#include <list>
#include <memory>

namespace saccade::detail {

/// `Slot` has a shared_ptr called `store`, which handles share.
template <class Slot>
class SlotPool {
 public:
  /// A slot that nothing else holds: an old one, or else Slot(arguments...).
  template <class... Arguments>
  Slot& acquire(const Arguments&... arguments) {
    for (Slot& slot : slots_) {
      if (slot.store.use_count() > 1) continue;
      // Whichever thread dropped the last handle has finished reading.
      std::atomic_thread_fence(std::memory_order_acquire);
      return slot;
    }
    if (slots_.size() == kMaxSlots) slots_.pop_front();
    return slots_.emplace_back(arguments...);
  }

 private:
  // This many slots suit a loop that holds a few results at a time. Older ones live on in their
  // handles.
  static constexpr std::size_t kMaxSlots = 8;

  std::list<Slot> slots_;
};

}  // namespace saccade::detail
