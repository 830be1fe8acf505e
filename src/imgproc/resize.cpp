#include "imgproc/resize.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/resize.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// Rows are padded to a multiple of 16 pixels, so no vector may be wider.
constexpr hn::CappedTag<std::uint16_t, 16> kWords;
constexpr int kStrip = static_cast<int>(hn::MaxLanes(kWords));

/// A strip of columns, from row `first` to `end`.
struct Strip {
  const uchar* from;
  int from_pitch;
  const ResizeTap* across;
  const ResizeTap* down;
  int first, end;
  uchar* to;
  int to_pitch;
};

void resize_scalar(const Strip& strip) {
  for (int y = strip.first; y < strip.end; ++y) {
    const ResizeTap down = strip.down[y];
    const uchar* upper = strip.from + down.index * strip.from_pitch;
    const uchar* lower = upper + (down.weight != 0 ? strip.from_pitch : 0);
    for (int x = 0; x < kStrip; ++x) {
      strip.to[y * strip.to_pitch + x] = bilinear_resize_pixel(upper, lower, strip.across[x], down);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR

bool resize_by_shuffles(const Strip& /*strip*/) { return false; }

#else

using Words = hn::Vec<decltype(kWords)>;

/// A horizontally interpolated row in 8.8 fixed point. It is split into its two bytes, so that the
/// vertical interpolation needs no wider lanes.
struct InterpolatedRow {
  Words high, low;
};

/// Each block of eight result pixels is shuffled out of its own 16 source bytes.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag bytes, const uchar* first, const uchar* second) {
  if constexpr (hn::MaxLanes(Tag()) == 16) {
    return hn::LoadU(bytes, first);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(bytes, hn::LoadU(half, second), hn::LoadU(half, first));
  }
}

/// Returns false if the source pixels lie too far apart, as they do past a factor of 2.
bool resize_by_shuffles(const Strip strip) {
  const hn::Repartition<std::uint8_t, decltype(kWords)> bytes;
  Words indices;
  Words weights;
  hn::LoadInterleaved2(kWords, &strip.across->index, indices, weights);
  const Words offsets = indices - hn::Broadcast<0>(indices);
  if (!hn::AllTrue(kWords, offsets < hn::Set(kWords, 15))) return false;
  const auto lefts = hn::BitCast(bytes, offsets + hn::Set(kWords, 0x8000));
  const auto rights = hn::BitCast(bytes, offsets + hn::Set(kWords, 0x8001));
  const uchar* first_block = strip.from + strip.across[0].index;
  const uchar* second_block = strip.from + strip.across[kStrip - 8].index;
  const auto interpolate_row = [&](int row) HWY_ATTR {
    const int start = row * strip.from_pitch;
    const auto pixels = load_blocks(bytes, first_block + start, second_block + start);
    const Words left = hn::BitCast(kWords, hn::TableLookupBytesOr0(pixels, lefts));
    const Words right = hn::BitCast(kWords, hn::TableLookupBytesOr0(pixels, rights));
    const Words mixed = hn::ShiftLeft<8>(left) + (right - left) * weights;
    return InterpolatedRow{hn::ShiftRight<8>(mixed), mixed & hn::Set(kWords, 255)};
  };

  const hn::Rebind<std::uint8_t, decltype(kWords)> narrow;
  const hn::RebindToSigned<decltype(kWords)> signed_words;
  InterpolatedRow lower{hn::Zero(kWords), hn::Zero(kWords)};
  int lower_row = -1;
  for (int y = strip.first; y < strip.end; ++y) {
    const ResizeTap down = strip.down[y];
    const InterpolatedRow upper = down.index == lower_row ? lower : interpolate_row(down.index);
    lower_row = down.index + (down.weight != 0 ? 1 : 0);
    lower = interpolate_row(lower_row);
    const Words below = hn::Set(kWords, down.weight);
    const Words above = hn::Set(kWords, 256) - below;
    const Words high = upper.high * above + lower.high * below;
    const Words low = upper.low * above + lower.low * below;
    const Words pixels = hn::ShiftRight<8>(high + hn::ShiftRight<8>(low) + hn::Set(kWords, 128));
    hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(signed_words, pixels)), narrow,
               strip.to + y * strip.to_pitch);
  }
  return true;
}

#endif

/// Strips run down the image, a pattern that hardware prefetchers miss. So each strip prefetches
/// its share of the rows that the next call is likely to need.
class RowPrefetcher {
 public:
  RowPrefetcher(const uchar* pixels, int pitch, int first, int end, int shares)
      : next_(pixels + first * pitch), lines_(divide_up((end - first) * pitch, shares * kLine)) {}

  void fetch_share() {
    for (int line = 0; line < lines_; ++line, next_ += kLine) __builtin_prefetch(next_, 0, 2);
  }

 private:
  static constexpr int kLine = 64;
  const uchar* next_;
  int lines_;
};

}  // namespace

void resize_strips(const ResizeParams params, int first, int end) {
  const ResizeTap* down = params.down;
  const int strips = divide_up(params.width, kStrip);
  const int next_end = std::min(2 * end - first, params.height);
  RowPrefetcher sources(params.from, params.from_pitch, down[end - 1].index + 2,
                        down[next_end - 1].index + 2, strips);
  RowPrefetcher results(params.to, params.pitch, end, next_end, strips);
  for (int x = 0; x < params.width; x += kStrip) {
    sources.fetch_share();
    results.fetch_share();
    const Strip strip{params.from, params.from_pitch, params.across + x, down, first,
                      end,         params.to + x,     params.pitch};
    if (!resize_by_shuffles(strip)) resize_scalar(strip);
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(resize_strips);

// The operations and their order are OpenCV's, because they decide how ties are rounded.
void append_resize_taps(int from, int to, int padded, std::vector<ResizeTap>& taps) {
  const double step = 1 / (static_cast<double>(to) / from);
  for (int index = 0; index < padded; ++index) {
    const volatile double unfused = step * (std::min(index, to - 1) + 0.5);
    const long position = std::lrint(std::clamp(unfused - 0.5, 0.0, from - 1.0) * 256);
    taps.push_back({static_cast<ushort>(position / 256), static_cast<ushort>(position % 256)});
  }
}

void resize_rows(const ResizeParams& params, int first, int end) {
  HWY_DYNAMIC_DISPATCH(resize_strips)(params, first, end);
}

}  // namespace saccade::detail
#endif
