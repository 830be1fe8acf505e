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

struct ImagePoints {
  Floats x, y;
};

HWY_INLINE ImagePoints grid_points(const SampleGrid& grid, Floats u, float v) {
  const ImagePoint start = grid_point(grid, 0, v);
  return {hn::MulAdd(u, all(grid.across.x), all(start.x)),
          hn::MulAdd(u, all(grid.across.y), all(start.y))};
}

/// A NaN becomes 0.
HWY_INLINE Floats clamped(Floats coordinate, int side) {
  return where(coordinate > all(0), hn::Min(coordinate, all(static_cast<float>(side - 1))));
}

HWY_INLINE Floats sample_bilinear_lanes(const uchar* pixels, const PackedImage& image,
                                        ImagePoints at) {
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

HWY_INLINE Floats sample_box_filtered_lanes(const uchar* pixels, const PackedImage& image,
                                            const SampleFootprint& footprint, ImagePoints samples) {
  Floats sum = all(0);
  for (int v = 0; v < footprint.down; ++v) {
    for (int u = 0; u < footprint.across; ++u) {
      const ImagePoint tap =
          grid_point(footprint.taps, static_cast<float>(u), static_cast<float>(v));
      sum = sum +
            sample_bilinear_lanes(pixels, image, {samples.x + all(tap.x), samples.y + all(tap.y)});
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
void affine_warp_rows(AffineWarpParams params, const uchar* pixels, int first, int end,
                      uchar* views) {
  const SampleFootprint footprint = footprint_of(params.grid);
  for (int y = first; y < end; ++y) {
    draw_row(views + params.target.first_byte + y * params.target.width, params.target.width,
             [&](Floats x) HWY_ATTR {
               return sample_box_filtered_lanes(pixels, params.source, footprint,
                                                grid_points(params.grid, x, static_cast<float>(y)));
             });
  }
}

void perspective_warp_rows(WarpParams params, const uchar* pixels, int first, int end,
                           uchar* warped) {
  const auto is_within = [](Floats coordinate, int side) HWY_ATTR {
    return hn::And(coordinate >= all(-0.5F), coordinate <= all(static_cast<float>(side) - 0.5F));
  };
  for (int y = first; y < end; ++y) {
    draw_row(warped + y * params.width, params.width, [&](Floats x) HWY_ATTR {
      const auto times = [&](Point row) HWY_ATTR {
        return hn::MulAdd(x, all(row.x), all(row.y * static_cast<float>(y) + row.z));
      };
      const Floats inverse_w = all(1) / times(params.map.w);
      const ImagePoints at{times(params.map.x) * inverse_w, times(params.map.y) * inverse_w};
      return where(
          hn::And(is_within(at.x, params.source.width), is_within(at.y, params.source.height)),
          sample_bilinear_lanes(pixels, params.source, at));
    });
  }
}

/// As patch_grey, for the nodes from `sample` on.
HWY_INLINE Floats patch_grey_lanes(const uchar* pixels, const PackedImage& image,
                                   const SampleGrid& patch, const SampleFootprint& footprint,
                                   int sample) {
  constexpr float kMiddle = 0.5F * (kPatchSide - 1);
  const int row = sample / kPatchSide;
  const ImagePoints at =
      grid_points(patch, to_floats(counting_from(sample % kPatchSide)) - all(kMiddle),
                  static_cast<float>(row) - kMiddle);
  return sample_box_filtered_lanes(pixels, image, footprint, at) - all(kMidGrey);
}

/// Calls add_terms(node, inner, u, v, a, sums) for the inner rows of the first patch, whose terms
/// are zero in the outer columns, and totals the sums.
template <int kCount, class AddTerms>
HWY_INLINE std::array<float, kCount> sum_inner_samples(const float* greys,
                                                       const AddTerms& add_terms) {
  Floats sums[kCount];
  for (Floats& sum : sums) sum = all(0);
  for (int sample = kPatchSide; sample < kPatchSamples - kPatchSide; sample += kLanes) {
    const Floats column = to_floats(counting_from(sample % kPatchSide));
    const Mask inner = hn::And(column > all(0), column < all(kPatchSide - 1));
    const auto slope = [&](int step) HWY_ATTR {
      return where(inner, all(0.5F) * (load(greys + sample + step) - load(greys + sample - step)));
    };
    add_terms(sample, inner, slope(1), slope(kPatchSide), where(inner, load(greys + sample)), sums);
  }
  std::array<float, kCount> totals{};
  for (int index = 0; index < kCount; ++index) totals[index] = sum_of(sums[index]);
  return totals;
}

void track_one_patch(const PairParams& params, PatchPair patches, const uchar* pixels,
                     PointPair* result) {
  float greys[kPatchSamples];
  const SampleFootprint first_footprint = footprint_of(patches.first);
  for (int sample = 0; sample < kPatchSamples; sample += kLanes) {
    store(patch_grey_lanes(pixels, params.first, patches.first, first_footprint, sample),
          greys + sample);
  }
  const auto add_template = [](int, Mask, Floats u, Floats v, Floats a, Floats* sums) HWY_ATTR {
    const Floats terms[kTemplateSums] = {u, v, a, u * u, u * v, v * v, u * a, v * a, a * a};
    for (int index = 0; index < kTemplateSums; ++index) sums[index] = sums[index] + terms[index];
  };
  const TemplateModel model =
      make_template_model(sum_inner_samples<kTemplateSums>(greys, add_template).data());
  patches.is_usable = is_trackable(model) ? 1 : 0;

  const SampleFootprint footprint = footprint_of(patches.second);
  PatchAlignment alignment = start_alignment(patches);
  const auto add_target = [&](int sample, Mask inner, Floats u, Floats v, Floats a,
                              Floats* sums) HWY_ATTR {
    const Floats b =
        where(inner, patch_grey_lanes(pixels, params.second, alignment.patch, footprint, sample));
    const Floats terms[kTargetSums] = {u * b, v * b, a * b, b, b * b};
    for (int index = 0; index < kTargetSums; ++index) sums[index] = sums[index] + terms[index];
  };
  for (int iteration = 0; iteration < kMaxAlignmentSteps && alignment.is_done == 0; ++iteration) {
    alignment = lucas_kanade_step(model, sum_inner_samples<kTargetSums>(greys, add_target).data(),
                                  alignment.patch);
  }
  *result = tracked_points(params.second, patches, alignment);
}

int find_guided_match(const PatchPair& patches, const OrbKeypoint* keypoints,
                      const uint* descriptors, std::span<const float> xs,
                      std::span<const float> ys) {
  const ImagePoint expected = patches.second.origin;
  const int count = static_cast<int>(xs.size());
  int best_key = kNoGuidedMatch;
  for (int first = 0; first < count; first += kLanes) {
    if (first + kLanes <= count && none(squared(load(&xs[first]) - all(expected.x)) +
                                            squared(load(&ys[first]) - all(expected.y)) <=
                                        all(square(kGuidedMatchRadius)))) {
      continue;
    }
    for (int row = first; row < std::min(first + kLanes, count); ++row) {
      best_key =
          std::min(best_key, guided_match_key(expected, patches.row, keypoints, descriptors, row));
    }
  }
  return best_key;
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(affine_warp_rows);
HWY_EXPORT(perspective_warp_rows);
HWY_EXPORT(track_one_patch);
HWY_EXPORT(find_guided_match);

namespace {

template <class Draw>
void draw_in_bands(ThreadPool& pool, int height, const Draw& draw) {
  constexpr int kDrawnRows = 8;
  pool.for_each(divide_up(height, kDrawnRows), [&](int band) {
    draw(band * kDrawnRows, std::min((band + 1) * kDrawnRows, height));
  });
}

}  // namespace

void render_view(ThreadPool& pool, const AffineWarpParams& params, const uchar* pixels,
                 uchar* views) {
  draw_in_bands(pool, params.target.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(affine_warp_rows)(params, pixels, first, end, views);
  });
}

void warp_pixels(ThreadPool& pool, const WarpParams& params, const uchar* pixels, uchar* warped) {
  draw_in_bands(pool, params.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(perspective_warp_rows)(params, pixels, first, end, warped);
  });
}

PointPair track_patch(const PairParams& params, PatchPair patches, const uchar* pixels) {
  PointPair result{};
  HWY_DYNAMIC_DISPATCH(track_one_patch)(params, patches, pixels, &result);
  return result;
}

int best_guided_match(const PatchPair& patches, const OrbKeypoint* keypoints,
                      const uint* descriptors, std::span<const float> xs,
                      std::span<const float> ys) {
  return HWY_DYNAMIC_DISPATCH(find_guided_match)(patches, keypoints, descriptors, xs, ys);
}

}  // namespace saccade::detail
#endif
