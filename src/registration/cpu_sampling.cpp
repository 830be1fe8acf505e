#include "registration/cpu_sampling.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu_sampling.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

static_assert(kPatchSide % kLanes == 0);

struct Places {
  Floats x, y;
};

HWY_INLINE Places nodes_of(const NodeGrid& lattice, Floats u, float v) {
  const Location start = node_of(lattice, 0, v);
  return {hn::MulAdd(u, all(lattice.across.x), all(start.x)),
          hn::MulAdd(u, all(lattice.across.y), all(start.y))};
}

/// A NaN becomes 0.
HWY_INLINE Floats clamped(Floats place, int side) {
  return where(place > all(0), hn::Min(place, all(static_cast<float>(side - 1))));
}

HWY_INLINE Floats greys_at(const uchar* pixels, const PackedImage& image, Places at) {
  const Floats x = clamped(at.x, image.width);
  const Floats y = clamped(at.y, image.height);
  const Ints left = truncated(x);
  const Ints top = truncated(y);
  const Floats along = x - to_floats(left);
  // In the last column, `along` is 0 and the pixel to the right counts for nothing.
  const auto between = [&](Ints offsets) HWY_ATTR {
    const Ints words = hn::GatherOffset(
        kInts, reinterpret_cast<const std::int32_t*>(pixels + image.first_byte), offsets);
    const Ints first = words & all_ints(0xff);
    const Ints second = hn::ShiftRight<8>(words) & all_ints(0xff);
    return hn::MulAdd(along, to_floats(second - first), to_floats(first));
  };
  const Ints upper = top * all_ints(image.width) + left;
  const Floats above = between(upper);
  const Floats below =
      between(upper + hn::IfThenElseZero(top < all_ints(image.height - 1), all_ints(image.width)));
  return hn::MulAdd(y - to_floats(top), below - above, above);
}

HWY_INLINE Floats mean_greys(const uchar* pixels, const PackedImage& image,
                             const NodeCell& footprint, Places nodes) {
  Floats sum = all(0);
  for (int v = 0; v < footprint.down; ++v) {
    for (int u = 0; u < footprint.across; ++u) {
      const Location tap = node_of(footprint.taps, static_cast<float>(u), static_cast<float>(v));
      sum = sum + greys_at(pixels, image, {nodes.x + all(tap.x), nodes.y + all(tap.y)});
    }
  }
  return sum * all(footprint.weight);
}

/// Fills a row with what `greys_in(columns)` gives.
template <class GreysIn>
HWY_INLINE void draw_row(uchar* row, int width, const GreysIn& greys_in) {
  const hn::Rebind<uchar, hn::ScalableTag<float>> bytes;
  for (int x = 0; x < width; x += kLanes) {
    const Floats greys = greys_in(to_floats(counting_from(x)));
    const auto whole = hn::DemoteTo(bytes, truncated(greys + all(0.5F)));
    if (x + kLanes <= width) {
      hn::StoreU(whole, bytes, row + x);
    } else {
      uchar last[kLanes];
      hn::StoreU(whole, bytes, last);
      std::copy_n(last, width - x, row + x);
    }
  }
}

// The orders come by value, since a written byte may alias an original.
void render_rows(TiltedViewParams order, const uchar* pixels, int first, int end, uchar* views) {
  const NodeCell footprint = footprint_of(order.pixels);
  for (int y = first; y < end; ++y) {
    draw_row(views + order.view.first_byte + y * order.view.width, order.view.width,
             [&](Floats x) HWY_ATTR {
               return mean_greys(pixels, order.source, footprint,
                                 nodes_of(order.pixels, x, static_cast<float>(y)));
             });
  }
}

void warp_rows(WarpParams order, const uchar* pixels, int first, int end, uchar* warped) {
  const auto is_within = [](Floats place, int side) HWY_ATTR {
    return hn::And(place >= all(-0.5F), place <= all(static_cast<float>(side) - 0.5F));
  };
  for (int y = first; y < end; ++y) {
    draw_row(warped + y * order.width, order.width, [&](Floats x) HWY_ATTR {
      const auto times = [&](Point row) HWY_ATTR {
        return hn::MulAdd(x, all(row.x), all(row.y * static_cast<float>(y) + row.z));
      };
      const Floats inverse_w = all(1) / times(order.map.w);
      const Places at{times(order.map.x) * inverse_w, times(order.map.y) * inverse_w};
      return where(
          hn::And(is_within(at.x, order.source.width), is_within(at.y, order.source.height)),
          greys_at(pixels, order.source, at));
    });
  }
}

/// As node_grey, for the nodes from `node` on.
HWY_INLINE Floats node_greys(const uchar* pixels, const PackedImage& image, const NodeGrid& patch,
                             const NodeCell& footprint, int node) {
  constexpr float kMiddle = 0.5F * (kPatchSide - 1);
  const int row = node / kPatchSide;
  const Places at = nodes_of(patch, to_floats(counting_from(node % kPatchSide)) - all(kMiddle),
                             static_cast<float>(row) - kMiddle);
  return mean_greys(pixels, image, footprint, at) - all(kMidGrey);
}

/// Calls add_terms(node, inner, u, v, a, sums) for the inner rows of the first patch, whose terms
/// are zero in the outer columns, and totals the sums.
template <int kCount, class AddTerms>
HWY_INLINE std::array<float, kCount> sum_inner_nodes(const float* greys,
                                                     const AddTerms& add_terms) {
  Floats sums[kCount];
  for (Floats& sum : sums) sum = all(0);
  for (int node = kPatchSide; node < kPatchNodes - kPatchSide; node += kLanes) {
    const Floats column = to_floats(counting_from(node % kPatchSide));
    const Mask inner = hn::And(column > all(0), column < all(kPatchSide - 1));
    const auto slope = [&](int step) HWY_ATTR {
      return where(inner, all(0.5F) * (load(greys + node + step) - load(greys + node - step)));
    };
    add_terms(node, inner, slope(1), slope(kPatchSide), where(inner, load(greys + node)), sums);
  }
  std::array<float, kCount> totals{};
  for (int index = 0; index < kCount; ++index) totals[index] = sum_of(sums[index]);
  return totals;
}

void track_one_patch(const PairParams& order, Site site, const uchar* pixels, PointPair* result) {
  float greys[kPatchNodes];
  const NodeCell first_footprint = footprint_of(site.first);
  for (int node = 0; node < kPatchNodes; node += kLanes) {
    store(node_greys(pixels, order.first, site.first, first_footprint, node), greys + node);
  }
  const auto add_first = [](int, Mask, Floats u, Floats v, Floats a, Floats* sums) HWY_ATTR {
    const Floats terms[kFirstSums] = {u, v, a, u * u, u * v, v * v, u * a, v * a, a * a};
    for (int index = 0; index < kFirstSums; ++index) sums[index] = sums[index] + terms[index];
  };
  const Pattern pattern = make_pattern(sum_inner_nodes<kFirstSums>(greys, add_first).data());
  site.is_seen = is_distinct(pattern) ? 1 : 0;

  const NodeCell footprint = footprint_of(site.second);
  Progress progress = start_sliding(site);
  const auto add_second = [&](int node, Mask inner, Floats u, Floats v, Floats a,
                              Floats* sums) HWY_ATTR {
    const Floats b =
        where(inner, node_greys(pixels, order.second, progress.patch, footprint, node));
    const Floats terms[kSecondSums] = {u * b, v * b, a * b, b, b * b};
    for (int index = 0; index < kSecondSums; ++index) sums[index] = sums[index] + terms[index];
  };
  for (int turn = 0; turn < kMaxSlides && progress.is_done == 0; ++turn) {
    progress =
        slide(pattern, sum_inner_nodes<kSecondSums>(greys, add_second).data(), progress.patch);
  }
  *result = site_result(order.second, site, progress);
}

int find_best_guide(const Site& site, const OrbKeypoint* keypoints, const uint* descriptors,
                    std::span<const float> xs, std::span<const float> ys) {
  const Location expected = site.second.origin;
  const int count = static_cast<int>(xs.size());
  int guide = kNoGuide;
  for (int first = 0; first < count; first += kLanes) {
    if (first + kLanes <= count && none(squared(load(&xs[first]) - all(expected.x)) +
                                            squared(load(&ys[first]) - all(expected.y)) <=
                                        all(square(kGuideRadius)))) {
      continue;
    }
    for (int row = first; row < std::min(first + kLanes, count); ++row) {
      guide = std::min(guide, guide_key(expected, site.row, keypoints, descriptors, row));
    }
  }
  return guide;
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(render_rows);
HWY_EXPORT(warp_rows);
HWY_EXPORT(track_one_patch);
HWY_EXPORT(find_best_guide);

namespace {

template <class Draw>
void draw_in_bands(ThreadPool& pool, int height, const Draw& draw) {
  constexpr int kDrawnRows = 8;
  pool.for_each(divide_up(height, kDrawnRows), [&](int band) {
    draw(band * kDrawnRows, std::min((band + 1) * kDrawnRows, height));
  });
}

}  // namespace

void render_view(ThreadPool& pool, const TiltedViewParams& order, const uchar* pixels,
                 uchar* views) {
  draw_in_bands(pool, order.view.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(render_rows)(order, pixels, first, end, views);
  });
}

void warp_pixels(ThreadPool& pool, const WarpParams& order, const uchar* pixels, uchar* warped) {
  draw_in_bands(pool, order.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(warp_rows)(order, pixels, first, end, warped);
  });
}

PointPair track_patch(const PairParams& order, Site site, const uchar* pixels) {
  PointPair result{};
  HWY_DYNAMIC_DISPATCH(track_one_patch)(order, site, pixels, &result);
  return result;
}

int best_guide(const Site& site, const OrbKeypoint* keypoints, const uint* descriptors,
               std::span<const float> xs, std::span<const float> ys) {
  return HWY_DYNAMIC_DISPATCH(find_best_guide)(site, keypoints, descriptors, xs, ys);
}

}  // namespace saccade::detail
#endif
