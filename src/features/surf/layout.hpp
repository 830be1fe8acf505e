// SURF's parameters and tables, and where a batch's integral images and tiles lie.
#pragma once

#include <vector>

#include "features/surf/kernels/layout.h"
#include "imgproc/views.hpp"
#include "saccade/features.hpp"

namespace saccade::detail {

/// The floats in a descriptor.
inline int surf_descriptor_length(const SurfOptions& options) {
  return options.extended ? 128 : 64;
}

/// Call arrange() before reading the images or the sizes, adding tiles or testing a keypoint.
class SurfLayout {
 public:
  /// Throws if an option is out of range.
  explicit SurfLayout(const SurfOptions& options);

  [[nodiscard]] const SurfOptions& options() const { return options_; }
  [[nodiscard]] const SurfParams& params() const { return params_; }
  [[nodiscard]] const SurfTables& tables() const { return tables_; }

  /// Lays out the integral images of all images, and then those of their masks. Returns false if
  /// the batch is the same as the last one.
  bool arrange(std::span<const BatchImage> images);
  /// Makes the next arrangement count as a change.
  void invalidate() { given_.clear(); }
  [[nodiscard]] std::span<const SurfImage> images() const { return images_; }
  [[nodiscard]] int quad_words() const { return quad_words_; }
  [[nodiscard]] int integral_words() const { return integral_words_; }

  /// Appends tiles of `width` by `height` cells that cover every possible maximum of one octave.
  void add_search_tiles(int image, int octave, int width, int height,
                        std::vector<SurfTile>& tiles) const;

  /// Whether a keypoint that the caller gives for the first image has a usable position and size.
  [[nodiscard]] bool can_describe(const Keypoint& keypoint) const;

 private:
  SurfOptions options_;
  SurfParams params_;
  SurfTables tables_;
  std::vector<BatchImage> given_;
  std::vector<SurfImage> images_;
  int quad_words_ = 0;
  int integral_words_ = 0;
};

}  // namespace saccade::detail
