// The Lucas-Kanade alignment of kernels/patch_alignment.h on the CPU, a vector of samples at a
// time.
#if defined(SACCADE_PATCH_ALIGNMENT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_PATCH_ALIGNMENT_INL
#undef SACCADE_PATCH_ALIGNMENT_INL
#else
#define SACCADE_PATCH_ALIGNMENT_INL
#endif

#include <array>

#include "imgproc/kernels/patch_alignment.h"
#include "imgproc/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

static_assert(kPatchSide % kLanes == 0);

/// As patch_grey, for one vector of samples that starts at `sample`.
static HWY_INLINE Floats patch_grey_lanes(const uchar* pixels, const PackedImage& image,
                                          const SampleGrid& patch, const SampleFootprint& footprint,
                                          int sample) {
  constexpr float kMiddle = 0.5F * (kPatchSide - 1);
  const int row = sample / kPatchSide;
  const ImagePoints at =
      grid_points(patch, to_floats(counting_from(sample % kPatchSide)) - all(kMiddle),
                  static_cast<float>(row) - kMiddle);
  return sample_box_filtered_lanes(pixels, image, footprint, at) - all(kMidGrey);
}

/// Calls add_terms(sample, inner, u, v, a, sums) for each vector of the template's inner rows, and
/// totals the sums over the lanes. The gradients u and v and the grey a are zero in the outer
/// columns.
template <int kCount, class AddTerms>
static HWY_INLINE std::array<float, kCount> sum_inner_samples(const float* greys,
                                                              const AddTerms& add_terms) {
  Floats sums[kCount];
  for (Floats& sum : sums) sum = all(0);
  for (int sample = kPatchSide; sample < kPatchSamples - kPatchSide; sample += kLanes) {
    const Floats column = to_floats(counting_from(sample % kPatchSide));
    const Mask inner = hn::And(column > all(0), column < all(kPatchSide - 1));
    const auto gradient = [&](int step) HWY_ATTR {
      return where(inner, all(0.5F) * (load(greys + sample + step) - load(greys + sample - step)));
    };
    add_terms(sample, inner, gradient(1), gradient(kPatchSide), where(inner, load(greys + sample)),
              sums);
  }
  std::array<float, kCount> totals{};
  for (int index = 0; index < kCount; ++index) totals[index] = sum_of(sums[index]);
  return totals;
}

/// Reads the template's kPatchSamples samples into `greys`, and returns its model.
static HWY_INLINE TemplateModel sample_template(const uchar* pixels, const PackedImage& image,
                                                const SampleGrid& patch, float* greys) {
  const SampleFootprint footprint = footprint_of(patch);
  for (int sample = 0; sample < kPatchSamples; sample += kLanes) {
    store(patch_grey_lanes(pixels, image, patch, footprint, sample), greys + sample);
  }
  const auto add_template = [](int, Mask, Floats u, Floats v, Floats a, Floats* sums) HWY_ATTR {
    const Floats terms[kTemplateSums] = {u, v, a, u * u, u * v, v * v, u * a, v * a, a * a};
    for (int index = 0; index < kTemplateSums; ++index) sums[index] = sums[index] + terms[index];
  };
  return make_template_model(sum_inner_samples<kTemplateSums>(greys, add_template).data());
}

/// Moves `alignment.patch` over `image` until it matches what sample_template has read.
static HWY_INLINE PatchAlignment align_patch(const uchar* pixels, const PackedImage& image,
                                             const TemplateModel& model, const float* greys,
                                             PatchAlignment alignment) {
  const SampleFootprint footprint = footprint_of(alignment.patch);
  const auto add_target = [&](int sample, Mask inner, Floats u, Floats v, Floats a,
                              Floats* sums) HWY_ATTR {
    const Floats b =
        where(inner, patch_grey_lanes(pixels, image, alignment.patch, footprint, sample));
    const Floats terms[kTargetSums] = {u * b, v * b, a * b, b, b * b};
    for (int index = 0; index < kTargetSums; ++index) sums[index] = sums[index] + terms[index];
  };
  for (int iteration = 0; iteration < kMaxAlignmentSteps && alignment.is_done == 0; ++iteration) {
    alignment = lucas_kanade_step(model, sum_inner_samples<kTargetSums>(greys, add_target).data(),
                                  alignment.patch);
  }
  return alignment;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
