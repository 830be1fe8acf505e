#include "registration/shift_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace saccade::detail {
namespace {

constexpr int kStrip = ComplexSquare::kStrip;

// The sides of the transforms. Two images fit in the first two side by side, so no shift wraps.
constexpr int kTranslationSide = 512;
constexpr int kShiftSide = 256;
// Here they do wrap, which adds only noise when the overlap is large.
constexpr int kSimilaritySide = 128;
constexpr double kSimilarityImageSide = 96;

constexpr std::size_t kTranslationPeaks = 4;
constexpr std::size_t kShiftPeaks = 8;
constexpr std::size_t kSimilarityPeaks = 4;
// In a field's pixels. Peaks that are nearer count as one.
constexpr double kPeakSpacing = 3;
// An overlap counts as having at least this much energy, so that a few pixels cannot make a peak.
constexpr float kMinEnergy = 8;

// Half a step moves a field's edge by about two pixels, which its smoothing bridges.
constexpr int kTurns = 60;
constexpr double kZoomStep = 1.1;
// Turns of up to this many steps are tried at zooms of up to so many. Others are tried at one zoom.
constexpr int kNearTurns = 2;
constexpr int kNearZooms = 4;

/// The field of an image on a plane of that size.
GradientField field_of(const ImagePyramid& image, const Matrix3& image_from_field, Size size,
                       Angles angles) {
  Plane grey;
  grey.resize(size.width + 2, size.height + 2);
  image.sample(compose(image_from_field, shift_by({-1, -1})), grey);
  GradientField field;
  make_gradient_field(grey, angles, field);
  return field;
}

Size shrunk(Size size, double step) {
  return {std::max(static_cast<int>(size.width / step), 1),
          std::max(static_cast<int>(size.height / step), 1)};
}

/// A field of doubled angles with pixels of `step`, averaged from one that is twice as fine.
GradientField smooth_field_of(const ImagePyramid& image, double step) {
  const Size size = shrunk(image.size(), step);
  const GradientField fine = field_of(image, compose(image_from_copy(step / 2), shift_by({-1, -1})),
                                      {2 * size.width + 2, 2 * size.height + 2}, Angles::doubled);
  GradientField field;
  for (const auto plane : {&GradientField::x, &GradientField::y}) {
    (field.*plane).resize(size.width, size.height);
    for (int y = 0; y < size.height; ++y) {
      const auto across = [&](int row, int x) {
        const float* at = (fine.*plane).row(2 * y + row) + 2 * x;
        return at[0] + at[3] + 2 * (at[1] + at[2]);
      };
      for (int x = 0; x < size.width; ++x) {
        (field.*plane).row(y)[x] =
            (across(0, x) + across(3, x) + 2 * (across(1, x) + across(2, x))) / 36;
      }
    }
  }
  return field;
}

/// Resamples a field of doubled angles by a similarity that turns by `angle`.
void resample(const GradientField& from, const Matrix3& source_from_target, double angle,
              GradientField& to) {
  const auto cosine = static_cast<float>(std::cos(2 * angle));
  const auto sine = static_cast<float>(std::sin(2 * angle));
  const PlanarTransform map = to_transform(source_from_target);
  const auto last_x = static_cast<float>(from.width() - 1);
  const auto last_y = static_cast<float>(from.height() - 1);
  const int stride = from.x.stride();
  for (int y = 0; y < to.height(); ++y) {
    float* to_x = to.x.row(y);
    float* to_y = to.y.row(y);
    for (int x = 0; x < to.width(); ++x) {
      const float u = map.x.x * static_cast<float>(x) + map.x.y * static_cast<float>(y) + map.x.z;
      const float v = map.y.x * static_cast<float>(x) + map.y.y * static_cast<float>(y) + map.y.z;
      to_x[x] = to_y[x] = 0;
      if (!(u >= 0 && v >= 0 && u <= last_x && v <= last_y)) continue;
      const int left = static_cast<int>(u);
      const int top = static_cast<int>(v);
      const auto mixed = [&](const Plane& plane) {
        const float* at = plane.row(top) + left;
        const float along = u - static_cast<float>(left);
        const float upper = at[0] + along * (at[1] - at[0]);
        const float lower = at[stride] + along * (at[stride + 1] - at[stride]);
        return upper + (v - static_cast<float>(top)) * (lower - upper);
      };
      const float across = mixed(from.x);
      const float down = mixed(from.y);
      to_x[x] = cosine * across + sine * down;
      to_y[x] = cosine * down - sine * across;
    }
  }
}

Vec2 centre_of(const GradientField& field) {
  return {(field.width() - 1) / 2.0, (field.height() - 1) / 2.0};
}

}  // namespace

std::vector<Matrix3> leading_maps(const std::vector<ShiftPeak>& peaks, float min_ratio) {
  std::vector<Matrix3> maps;
  for (const ShiftPeak& peak : peaks) {
    if (peak.score >= min_ratio * peaks[0].score) maps.push_back(peak.second_from_first);
  }
  return maps;
}

void ShiftSearch::Spectra::assign(const GradientField& field, int side, ThreadPool* pool) {
  // The mean is taken out in proportion to each vector's length, which leaves flat parts at zero.
  std::array<std::array<float, kStrip>, 3> sums{};
  const auto for_each_run = [&](const auto& take) {
    for (int y = 0; y < field.height(); ++y) {
      for (int x = 0; x < field.width(); x += kStrip)
        take(x, y, field.x.row(y) + x, field.y.row(y) + x);
    }
  };
  for_each_run([&](int /*x*/, int /*y*/, const float* across, const float* down) {
    for (int lane = 0; lane < kStrip; ++lane) {
      sums[0][lane] += across[lane];
      sums[1][lane] += down[lane];
      sums[2][lane] += std::sqrt(across[lane] * across[lane] + down[lane] * down[lane]);
    }
  });
  const auto total = [&](int which) {
    return std::accumulate(sums[which].begin(), sums[which].end(), 0.0F);
  };
  const float mean_x = total(0) / std::max(total(2), 1.0F);
  const float mean_y = total(1) / std::max(total(2), 1.0F);
  vectors.reset(side);
  energies.reset(side);
  for_each_run([&](int x, int y, const float* __restrict across, const float* __restrict down) {
    float* __restrict vector = vectors.run(x, y);
    float* __restrict energy = energies.run(x, y);
    for (int lane = 0; lane < kStrip; ++lane) {
      const float length = std::sqrt(across[lane] * across[lane] + down[lane] * down[lane]);
      const float real = across[lane] - mean_x * length;
      const float imaginary = down[lane] - mean_y * length;
      vector[lane] = real;
      vector[kStrip + lane] = imaginary;
      energy[lane] = real * real + imaginary * imaginary;
    }
  });
  for_each_of(pool, 2, [&](int which) { (which == 0 ? vectors : energies).transform(pool); });
}

std::vector<ShiftSearch::Peak> ShiftSearch::find_peaks(const Spectra& first, Spectra& second,
                                                       Vec2 least, std::size_t count,
                                                       ThreadPool* pool) {
  for_each_of(pool, 2, [&](int which) {
    const auto part = which == 0 ? &Spectra::vectors : &Spectra::energies;
    (second.*part).correlate_with(first.*part, pool);
  });
  const int side = first.vectors.side();
  const auto unwrapped = [&](int index, double from) {
    return index - side * std::floor((index - from) / side);
  };
  // The best of each square of kStrip shifts a side is a candidate.
  const int strips = side / kStrip;
  std::vector<Peak> candidates(strips * strips);
  for_each_of(pool, strips, [&](int strip) {
    const int x = strip * kStrip;
    for (int top = 0; top < side; top += kStrip) {
      std::array<float, kStrip * kStrip> scores{};
      std::array<float, kStrip> highest{};
      for (int row = 0; row < kStrip; ++row) {
        const float* sum = second.vectors.run(x, top + row);
        const float* energy = second.energies.run(x, top + row);
        for (int lane = 0; lane < kStrip; ++lane) {
          const float score = sum[lane] / std::sqrt(std::abs(energy[lane]) + kMinEnergy);
          scores[row * kStrip + lane] = score;
          highest[lane] = score > highest[lane] ? score : highest[lane];
        }
      }
      const float score = std::ranges::max(highest);
      if (score <= 0) continue;
      const auto best = static_cast<int>(std::ranges::find(scores, score) - scores.begin());
      candidates[strip * strips + top / kStrip] = {
          {unwrapped(x + best % kStrip, least.x), unwrapped(top + best / kStrip, least.y)}, score};
    }
  });
  std::erase_if(candidates, [](const Peak& peak) { return peak.score <= 0; });
  std::ranges::stable_sort(candidates, std::greater{}, &Peak::score);
  std::vector<Peak> peaks;
  for (const Peak& peak : candidates) {
    const auto is_near = [&](const Peak& other) {
      return std::hypot(other.shift.x - peak.shift.x, other.shift.y - peak.shift.y) <= kPeakSpacing;
    };
    if (peaks.size() < count && std::ranges::none_of(peaks, is_near)) peaks.push_back(peak);
  }
  return peaks;
}

std::vector<ShiftPeak> ShiftSearch::search(const PyramidPair& images, const Matrix3& map,
                                           Size second_size, int side, Angles angles,
                                           std::size_t count) {
  const Size first_size = images.first.size();
  const double sum =
      std::max(first_size.width + second_size.width, first_size.height + second_size.height);
  const double step = std::max(sum / side, 1.0);
  const Matrix3 first_from_field = image_from_copy(step);
  const Matrix3 second_from_field = compose(map, first_from_field);
  const Size size = shrunk(first_size, step);
  pool_.for_each(2, [&](int which) {
    if (which == 0) {
      first_.assign(field_of(images.first, first_from_field, size, angles), side, &pool_);
    } else {
      second_.assign(field_of(images.second, second_from_field, shrunk(second_size, step), angles),
                     side, &pool_);
    }
  });
  std::vector<ShiftPeak> found;
  for (const Peak& peak :
       find_peaks(first_, second_, {1.0 - size.width, 1.0 - size.height}, count, &pool_)) {
    found.push_back(
        {compose(map, shift_by({peak.shift.x * step, peak.shift.y * step})), peak.score});
  }
  return found;
}

std::vector<ShiftPeak> ShiftSearch::translations(const PyramidPair& images) {
  return search(images, kIdentityMap, images.second.size(), kTranslationSide, Angles::plain,
                kTranslationPeaks);
}

std::vector<ShiftPeak> ShiftSearch::shifts_of(const PyramidPair& images, const Matrix3& map) {
  return search(images, map, images.first.size(), kShiftSide, Angles::doubled, kShiftPeaks);
}

std::vector<ShiftPeak> ShiftSearch::similarities(const PyramidPair& images, bool may_turn) {
  // Each image fills its field, so the zooms are about the one that shows both the same view.
  const double first_step = images.first.size().longest() / kSimilarityImageSide;
  const double second_step = images.second.size().longest() / kSimilarityImageSide;
  GradientField fields[2];
  pool_.for_each(2, [&](int which) {
    fields[which] = which == 0 ? smooth_field_of(images.first, first_step)
                               : smooth_field_of(images.second, second_step);
  });
  first_.assign(fields[0], kSimilaritySide, nullptr);

  struct Trial {
    double angle, zoom;
  };
  // The first is for images that have pixels of one size.
  std::vector<Trial> trials{{0, first_step / second_step}};
  for (int turn = -kTurns / 2; may_turn && turn < kTurns / 2; ++turn) {
    const int zooms = std::abs(turn) <= kNearTurns ? kNearZooms : 0;
    for (int zoom = -zooms; zoom <= zooms; ++zoom) {
      trials.push_back({2 * std::numbers::pi * turn / kTurns, std::pow(kZoomStep, zoom)});
    }
  }
  std::vector<ShiftPeak> found(trials.size());
  constexpr int kTrialsPerTask = 4;
  pool_.for_each_run(static_cast<int>(trials.size()), kTrialsPerTask, [&](int first, int end) {
    GradientField turned;
    turned.x.resize(kSimilaritySide, kSimilaritySide);
    turned.y.resize(kSimilaritySide, kSimilaritySide);
    Spectra spectra;
    const Vec2 middle = centre_of(turned);
    for (int index = first; index < end; ++index) {
      const auto [angle, zoom] = trials[index];
      const double cosine = zoom * std::cos(angle);
      const double sine = zoom * std::sin(angle);
      const Vec2 centre = centre_of(fields[1]);
      const Matrix3 second_from_turned =
          compose({cosine, -sine, centre.x, sine, cosine, centre.y, 0, 0, 1},
                  shift_by({-middle.x, -middle.y}));
      resample(fields[1], second_from_turned, angle, turned);
      spectra.assign(turned, kSimilaritySide, nullptr);
      const Vec2 own = centre_of(fields[0]);
      for (const Peak& peak : find_peaks(first_, spectra, {-own.x, -own.y}, 1, nullptr)) {
        found[index] = {compose(compose(image_from_copy(second_step), second_from_turned),
                                compose(shift_by(peak.shift), image_from_copy(1 / first_step))),
                        peak.score};
      }
    }
  });
  std::erase_if(found, [](const ShiftPeak& peak) { return peak.score <= 0; });
  std::ranges::stable_sort(found, std::greater{}, &ShiftPeak::score);
  found.resize(std::min(found.size(), kSimilarityPeaks));
  return found;
}

}  // namespace saccade::detail
