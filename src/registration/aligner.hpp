// What is behind Registration: it checks the input, makes the first try, searches on if that leaves
// doubt, and publishes the result.
#pragma once

#include "imgproc/narrowing.hpp"
#include "registration/blob_matches.hpp"
#include "registration/model_search.hpp"
#include "runtime/pinned_pool.hpp"

namespace saccade::detail {

class Aligner {
 public:
  Aligner(const Device& device, const RegistrationOptions& options);

  void set_reference(const AnyImageView& reference, const GreyView& mask);
  /// A null `first` means the reference.
  Alignment align(const AnyImageView* first, const AnyImageView& second,
                  const AlignmentHints& hints);

  [[nodiscard]] const Device& device() const { return device_; }
  Stages& stages() { return *stages_; }

 private:
  [[nodiscard]] AlignParams make_params(const PackedImage& first, const GreyView& second) const;
  /// Checks an image and its mask. The result lasts until the next call with the same `which`.
  GreyView checked_grey(const AnyImageView& image, const GreyView& mask, std::string_view name,
                        int which);
  void keep_reference_mask(const GreyView& mask);
  /// Refines until the model stops moving. `tracked` is the result of refining `guess` once.
  TrackedPatches refine_until_converged(const AlignParams& params, PlanarTransform guess,
                                        TrackedPatches tracked);
  Alignment search_on(const AlignParams& params, const AlignmentHints& hints,
                      std::vector<Matrix3> first_guess, FitReason first_reason);
  /// Replaces the model by one from aligned patches, which are more exact, if they agree with it.
  void polish(const AlignParams& params, const PyramidPair& images, Candidate& candidate);
  Alignment publish(const Matrix3& map, std::span<const Correspondence<float>> matches,
                    double coverage);

  Device device_;
  RegistrationOptions options_;
  std::unique_ptr<Stages> stages_;
  PinnedPool results_;
  std::optional<PackedImage> reference_;
  Image<std::uint8_t> reference_mask_;
  std::optional<BlobMatches> blobs_;
  std::array<Narrowing, 2> narrowings_{Narrowing(device_), Narrowing(device_)};
  std::vector<Correspondence<float>> matches_;
  std::array<ImagePyramid, 2> pyramids_;
  std::optional<ModelSearch> search_;
};

}  // namespace saccade::detail
