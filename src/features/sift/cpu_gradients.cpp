// A keypoint's orientations and its descriptor. Each takes three loops, which are short enough for
// the processor to overlap their iterations. The first packs the window's gradients into a list,
// the second works out their terms in whole vectors, and the third adds those to the histogram.
#include <algorithm>
#include <bit>

#include "features/sift/cpu_steps.hpp"
#include "features/sift/kernels/extremum_maths.h"
#include "features/sift/kernels/gradient_maths.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/sift/cpu_gradients.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// Neighbouring samples often share a bin, and each addition would wait for the one before. So they
// are added in this many interleaved runs.
constexpr int kRuns = 8;
// The samples that are listed before they are added. They stay in the first cache.
constexpr int kListed = 448;
constexpr int kListRoom = kListed + 48;
// A window's rows are far apart in memory, so they are fetched this many ahead.
constexpr int kPrefetchRows = 8;

/// Pixels' gradients, and their places relative to the keypoint.
struct SampleList {
  alignas(64) float across[kListRoom];
  alignas(64) float up[kListRoom];
  alignas(64) float dx[kListRoom];
  alignas(64) float dy[kListRoom];
};

/// Lists the pixels of the box's rows that `span_of(y)` gives, and calls `add(list, count)` for
/// each batch of them. The list is padded with zeros to a multiple of 16.
template <class SpanOf, class Add>
HWY_INLINE void for_each_batch(const float* plane, int pitch, PixelBox box, int column, int row,
                               const SpanOf& span_of, const Add& add) {
  SampleList list;
  int count = 0;
  const auto flush = [&]() HWY_ATTR {
    for (float* values : {list.across, list.up, list.dx, list.dy})
      std::fill_n(values + count, 16, 0.0F);
    add(list, divide_up(count, 16) * 16);
    count = 0;
  };
  for (int y = box.top; y <= box.bottom; ++y) {
    const ColumnSpan span = span_of(y);
    const int ahead = std::min(kPrefetchRows, box.bottom + 1 - y) * pitch;
    const Floats dy = all(static_cast<float>(y - row));
    for (int x = span.first; x <= span.last; x += kLanes) {
      const float* at = plane + y * pitch + x;
      __builtin_prefetch(at + ahead + kLanes / 2);
      store(load(at + 1) - load(at - 1), list.across + count);
      store(load(at - pitch) - load(at + pitch), list.up + count);
      store(to_floats(counting_from(x - column)), list.dx + count);
      store(dy, list.dy + count);
      count += std::min(kLanes, span.last + 1 - x);
      if (count > kListed) flush();
    }
  }
  flush();
}

struct Gradients {
  Floats magnitude, degrees;
};

/// The angle is fast_atan2_of_ratio's.
HWY_INLINE Gradients gradients_at(const SampleList& list, int index) {
  const Floats dx = load(list.across + index);
  const Floats dy = load(list.up + index);
  const Floats across = hn::Abs(dx);
  const Floats down = hn::Abs(dy);
  const Floats ratio = hn::Min(across, down) / (hn::Max(across, down) + all(1e-16F));
  const Floats r2 = squared(ratio);
  Floats slope = all(kFastAtan7);
  for (const float term : {kFastAtan5, kFastAtan3, kFastAtan1})
    slope = hn::MulAdd(slope, r2, all(term));
  Floats degrees = slope * ratio;
  degrees = hn::IfThenElse(down > across, all(90) - degrees, degrees);
  degrees = hn::IfThenElse(dx < all(0), all(180) - degrees, degrees);
  degrees = hn::IfThenElse(dy < all(0), all(360) - degrees, degrees);
  return {hn::Sqrt(hn::MulAdd(dx, dx, squared(dy))), degrees};
}

/// exp(-t * 2^kSquarings) for t from 0 to about a half, by Taylor's series.
template <int kSquarings>
HWY_INLINE Floats decayed(Floats t) {
  Floats value = all(-1.0F / 120);
  for (const float term : {1.0F / 24, -1.0F / 6, 0.5F, -1.0F, 1.0F}) {
    value = hn::MulAdd(value, t, all(term));
  }
  for (int squaring = 0; squaring < kSquarings; ++squaring) value = squared(value);
  return value;
}

void orient(const SiftLevel& level, const float* pyramid, const SiftExtremum& extremum,
            std::vector<Keypoint>& keypoints) {
  const PixelBox box =
      gradient_box(&level, extremum.column, extremum.row, orientation_radius(extremum.scale));
  const float* plane = pyramid + sift_sample(&level, 0, 0, extremum.layer);
  constexpr int kSquarings = 5;
  const Floats falloff = all(0.5F / square(kSiftAngleSigma * extremum.scale) / (1 << kSquarings));
  // Each run has a histogram, with one more bin for the angles that round to 360.
  float partial[kRuns][kSiftAngleBins + 1] = {};
  const auto add = [&](const SampleList& list, int count) HWY_ATTR {
    alignas(64) int bins[kListRoom];
    alignas(64) float weights[kListRoom];
    for (int index = 0; index < count; index += kLanes) {
      const Gradients gradients = gradients_at(list, index);
      const Floats squares = squared(load(list.dx + index)) + squared(load(list.dy + index));
      store(rounded(gradients.degrees * all(kSiftAngleBins / 360.0F)), bins + index);
      store(gradients.magnitude * decayed<kSquarings>(squares * falloff), weights + index);
    }
    for (int index = 0; index < count; index += kRuns) {
      for (int run = 0; run < kRuns; ++run) partial[run][bins[index + run]] += weights[index + run];
    }
  };
  for_each_batch(
      plane, level.pitch, box, extremum.column, extremum.row,
      [&](int /*y*/) {
        return ColumnSpan{box.left, box.right};
      },
      add);

  float votes[kSiftAngleBins] = {};
  for (const auto& run : partial) {
    for (int bin = 0; bin < kSiftAngleBins; ++bin) votes[bin] += run[bin];
    votes[0] += run[kSiftAngleBins];
  }
  float smoothed[kSiftAngleBins];
#pragma GCC unroll 36
  for (int bin = 0; bin < kSiftAngleBins; ++bin) smoothed[bin] = smoothed_bin(votes, bin);
  const float highest = std::ranges::max(smoothed);
  auto keypoint = std::bit_cast<Keypoint>(extremum.keypoint);
  for (int bin = 0; bin < kSiftAngleBins; ++bin) {
    if (smoothed[bin] < kSiftPeakRatio * highest) continue;
    keypoint.angle = peak_angle(smoothed, bin, highest);
    if (keypoint.angle >= 0) keypoints.push_back(keypoint);
  }
}

/// The centres of the cells divide the window into 5 x 5 squares. For each square and direction,
/// this sums the samples' weights times 1, x, y and x y, where (x, y) is the place in the square,
/// and the same again times the share of the next direction. The cells' bins follow from those.
class Moments {
 public:
  void add(const SiftWindow& window, const SampleList& list, int count) {
    alignas(64) float terms[4 * kListRoom];
    alignas(64) float shares[kListRoom];
    alignas(64) int places[kListRoom];
    const Floats cosine = all(window.cosine);
    const Floats sine = all(window.sine);
    // The 16 keeps a turn positive, so that truncation rounds it down.
    const Floats first_turn = all(16 - window.direction * (8.0F / 360));
    for (int index = 0; index < count; index += kLanes) {
      const Gradients gradients = gradients_at(list, index);
      store(gradients.magnitude, terms + 4 * index);
      const Floats turn = hn::MulAdd(gradients.degrees, all(8.0F / 360), first_turn);
      store(turn - to_floats(truncated(turn)), shares + index);
      store(truncated(turn) & all_ints(7), places + index);
    }
    for (int index = 0; index < count; index += kLanes) {
      const Floats dx = load(list.dx + index);
      const Floats dy = load(list.dy + index);
      const Floats u = hn::NegMulAdd(dy, sine, dx * cosine);
      const Floats v = hn::MulAdd(dy, cosine, dx * sine);
      // The Gaussian's sigma is two cells.
      const Floats weight =
          load(terms + 4 * index) * decayed<2>(hn::MulAdd(u, u, squared(v)) * all(1.0F / 32));
      const Ints column = truncated(from_corner(u));
      const Ints row = truncated(from_corner(v));
      const Floats times_x = weight * (from_corner(u) - to_floats(column));
      const Floats y = from_corner(v) - to_floats(row);
      const Ints square_index = hn::ShiftLeft<2>(row) + row + column;
      store(hn::ShiftLeft<3>(hn::ShiftLeft<3>(square_index) + load(places + index)),
            places + index);
      hn::StoreInterleaved4(weight, times_x, weight * y, times_x * y, kFloats, terms + 4 * index);
    }
    const int length = count / kRuns;
    for (int first = 0; first < length; ++first) {
      for (int index = first, run = 0; run < kRuns; ++run, index += length) {
        add_terms(terms + 4 * index, shares[index], sums_ + places[index]);
      }
    }
  }

  void fill_cells(float* HWY_RESTRICT cells) const {
    for (int cell = 0; cell < 16; ++cell) {
      // The cell's centre is the lower right corner of this square.
      const float* first = sums_ + (cell / 4 * 5 + cell % 4) * 64;
      const float* right = first + 64;
      const float* below = first + 5 * 64;
      const float* last = below + 64;
      float totals[16];
      for (int sum = 0; sum < 16; ++sum) {
        const int at = 4 * sum;
        totals[sum] = first[at + 3] + (right[at + 2] - right[at + 3]) +
                      (below[at + 1] - below[at + 3]) +
                      (last[at] - last[at + 1] - last[at + 2] + last[at + 3]);
      }
      for (int bin = 0; bin < 8; ++bin) {
        cells[8 * cell + bin] = totals[2 * bin] - totals[2 * bin + 1] + totals[(2 * bin + 15) % 16];
      }
    }
  }

 private:
  static HWY_INLINE Floats from_corner(Floats place) {
    return hn::Min(hn::Max(place + all(kSiftHalfWindow), all(0)), all(4.99999F));
  }

  static HWY_INLINE void add_terms(const float* terms, float share, float* sums) {
    constexpr hn::CappedTag<float, 4> kQuad;
    for (std::size_t at = 0; at < 4; at += hn::MaxLanes(kQuad)) {
      const auto values = hn::Load(kQuad, terms + at);
      const auto plain = values + hn::Load(kQuad, sums + at);
      const auto shared = hn::MulAdd(values, hn::Set(kQuad, share), hn::Load(kQuad, sums + 4 + at));
      hn::Store(plain, kQuad, sums + at);
      hn::Store(shared, kQuad, sums + 4 + at);
    }
  }

  alignas(64) float sums_[5 * 5 * 8 * 8] = {};
};

/// The vector form of `quantised`, with the clipping before it.
HWY_INLINE void normalise(bool root, float* descriptor) {
  Floats squares = all(0);
  for (int at = 0; at < kSiftLength; at += kLanes) squares += squared(load(descriptor + at));
  const Floats most = all(kSiftClip * std::sqrt(sum_of(squares)));
  squares = all(0);
  for (int at = 0; at < kSiftLength; at += kLanes) {
    const Floats clipped = hn::Min(hn::Max(load(descriptor + at), all(0)), most);
    const Floats value = root ? hn::Sqrt(clipped) : clipped;
    squares += squared(value);
    store(value, descriptor + at);
  }
  const Floats gain = all(kSiftNorm * rsqrtf(fmaxf(sum_of(squares), 1e-14F)));
  for (int at = 0; at < kSiftLength; at += kLanes) {
    store(to_floats(rounded(hn::Min(load(descriptor + at) * gain, all(255)))), descriptor + at);
  }
}

void describe(const SiftLevel& level, const float* pyramid, const Keypoint& keypoint, bool root,
              float* descriptor) {
  const SiftWindow window = make_sift_window(&level, std::bit_cast<KernelKeypoint>(keypoint));
  const float* plane = pyramid + sift_sample(&level, 0, 0, sift_layer_of(keypoint.octave));
  Moments moments;
  for_each_batch(
      plane, level.pitch, window.box, window.column, window.row,
      [&](int y) { return window_span(&window, y); },
      [&](const SampleList& list, int count) HWY_ATTR { moments.add(window, list, count); });
  moments.fill_cells(descriptor);
  normalise(root, descriptor);
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(orient);
HWY_EXPORT(describe);

void orient_sift_extremum(const SiftLevel& level, const float* pyramid,
                          const SiftExtremum& extremum, std::vector<Keypoint>& keypoints) {
  HWY_DYNAMIC_DISPATCH(orient)(level, pyramid, extremum, keypoints);
}

void describe_sift_keypoint(const SiftLevel& level, const float* pyramid, const Keypoint& keypoint,
                            bool root, float* descriptor) {
  HWY_DYNAMIC_DISPATCH(describe)(level, pyramid, keypoint, root, descriptor);
}

}  // namespace saccade::detail
#endif
