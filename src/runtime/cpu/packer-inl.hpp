// Stream compaction: moves the lanes that a mask keeps to the front of a vector.
#if defined(SACCADE_PACKER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_PACKER_INL
#undef SACCADE_PACKER_INL
#else
#define SACCADE_PACKER_INL
#endif

#include <array>
#include <cstdint>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

/// Highway's Compress does this, but below AVX-512 its version 1.0 copies a table to the stack on
/// every call, which made a raycast four times slower.
class Packer {
 public:
  HWY_INLINE explicit Packer(Mask kept) : kept_(kept) {
    if constexpr (kUsesTable) {
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(kFloats, kept, bits.data());
      order_ = kOrders[bits[0]].data();
    }
  }

  [[nodiscard]] HWY_INLINE int count() const {
    return static_cast<int>(hn::CountTrue(kFloats, kept_));
  }

  /// Writes a whole vector; the lanes past count() are undefined.
  HWY_INLINE void store_packed(Floats values, float* to) const {
    if constexpr (kUsesTable) {
      store(hn::TableLookupLanes(values, hn::SetTableIndices(kFloats, order_)), to);
    } else {
      store(hn::Compress(values, kept_), to);
    }
  }

 private:
  static constexpr bool kUsesTable = kLanes <= 8;
  alignas(32) static constexpr auto kOrders = [] {
    std::array<std::array<std::int32_t, 8>, 256> orders{};
    for (int bits = 0; bits < 256; ++bits) {
      int packed = 0;
      for (int lane = 0; lane < 8; ++lane) {
        if ((bits >> lane & 1) != 0) orders[bits][packed++] = lane;
      }
    }
    return orders;
  }();

  Mask kept_;
  const std::int32_t* order_ = nullptr;
};

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
