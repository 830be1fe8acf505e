// Guesses at a model from the correlation of whole gradient fields, over all shifts at once.
#pragma once

#include "registration/fourier.hpp"
#include "registration/gradient_field.hpp"
#include "registration/image_pyramid.hpp"

namespace saccade::detail {

struct ShiftPeak {
  Matrix3 second_from_first{};
  /// The correlation's sum over the root of the sum of the products of squared lengths. For
  /// unrelated fields its spread is the same for any overlap.
  float score = 0;
};

/// The maps of the peaks, given highest first, that reach this share of the highest.
std::vector<Matrix3> leading_maps(const std::vector<ShiftPeak>& peaks, float min_ratio = 0.4F);

/// Each search returns its best peaks, the highest first.
class ShiftSearch {
 public:
  explicit ShiftSearch(ThreadPool& pool) : pool_(pool) {}

  /// Translations, down to an overlap of a few per cent, between images from one sensor.
  std::vector<ShiftPeak> translations(const PyramidPair& images);
  /// The maps that shift the first image before they apply `map`, which may be one of them.
  std::vector<ShiftPeak> shifts_of(const PyramidPair& images, const Matrix3& map);
  /// Similarities between images from any two sensors, which mostly overlap.
  std::vector<ShiftPeak> similarities(const PyramidPair& images, bool may_turn);

 private:
  /// The spectra of a field less its mean, and of its squared lengths.
  struct Spectra {
    void assign(const GradientField& field, int side, ThreadPool* pool);
    ComplexSquare vectors;
    ComplexSquare energies;
  };
  struct Peak {
    Vec2 shift;
    float score;
  };

  /// Overwrites `second`. A shift takes the first field's pixels to the second's, and lies from
  /// `least` to a side more.
  static std::vector<Peak> find_peaks(const Spectra& first, Spectra& second, Vec2 least,
                                      std::size_t count, ThreadPool* pool);
  /// Correlates the first image with the second as the map shows it, on a grid of `step` pixels.
  std::vector<ShiftPeak> search(const PyramidPair& images, const Matrix3& map, Size second_size,
                                int side, Angles angles, std::size_t count);

  ThreadPool& pool_;
  Spectra first_;
  Spectra second_;
};

}  // namespace saccade::detail
