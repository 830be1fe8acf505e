#include "features/surf/reference.hpp"

#include <fmt/core.h>

#include <map>
#include <numbers>
#include <numeric>
#include <optional>

namespace saccade::test {
namespace {

using Triple = std::array<double, 3>;
constexpr double kRadians = std::numbers::pi / 180;

class Integral {
 public:
  explicit Integral(const Grey& image, int most = 255)
      : sums_(image.width() + 1, image.height() + 1, 0) {
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) {
        sums_(x + 1, y + 1) =
            std::min<int>(image(x, y), most) + sums_(x, y + 1) + sums_(x + 1, y) - sums_(x, y);
      }
    }
  }

  [[nodiscard]] double mean(int left, int top, int right, int bottom) const {
    return (sums_(right, bottom) - sums_(left, bottom) - sums_(right, top) + sums_(left, top)) /
           ((right - left) * (bottom - top));
  }

 private:
  Image<double> sums_;
};

int rounded(double value) { return static_cast<int>(std::lrint(value)); }

/// Dxx, Dyy and Dxy of the filter that starts at (x, y).
Triple hessian(const Integral& sums, int x, int y, int size) {
  const auto box = [&](int left, int top, int right, int bottom) {
    const auto edge = [&](int ninths) { return rounded(ninths * size / 9.0); };
    return sums.mean(x + edge(left), y + edge(top), x + edge(right), y + edge(bottom));
  };
  return {box(0, 2, 3, 7) - 2 * box(3, 2, 6, 7) + box(6, 2, 9, 7),
          box(2, 0, 7, 3) - 2 * box(2, 3, 7, 6) + box(2, 6, 7, 9),
          box(1, 1, 4, 4) - box(5, 1, 8, 4) - box(1, 5, 4, 8) + box(5, 5, 8, 8)};
}

double determinant(const Triple& a, const Triple& b, const Triple& c) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
         a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/// `at` takes steps in x, y and size. Gives the peak's offset if there is a strict one.
template <class Responses>
std::optional<Triple> peak_of(const Responses& at) {
  const double top = at(0, 0, 0);
  for (int i = 0; i < 27; ++i) {
    if (i != 13 && at(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1) >= top) return {};
  }
  const auto moved = [&](int axis, int by, int other = 0, int other_by = 0) {
    std::array<int, 3> steps{};
    steps[axis] += by;
    steps[other] += other_by;
    return at(steps[0], steps[1], steps[2]);
  };
  Triple negative_gradient{};
  std::array<Triple, 3> curvature{};
  for (int a = 0; a < 3; ++a) {
    negative_gradient[a] = (moved(a, -1) - moved(a, 1)) / 2;
    for (int b = 0; b < 3; ++b) {
      curvature[a][b] = a == b ? moved(a, 1) + moved(a, -1) - 2 * top
                               : (moved(a, 1, b, 1) - moved(a, 1, b, -1) - moved(a, -1, b, 1) +
                                  moved(a, -1, b, -1)) /
                                     4;
    }
  }
  const double whole = determinant(curvature[0], curvature[1], curvature[2]);
  const Triple offset{determinant(negative_gradient, curvature[1], curvature[2]) / whole,
                      determinant(curvature[0], negative_gradient, curvature[2]) / whole,
                      determinant(curvature[0], curvature[1], negative_gradient) / whole};
  const bool near = std::ranges::all_of(offset, [](double step) { return std::abs(step) <= 1; });
  return near && offset != Triple{} ? std::optional(offset) : std::nullopt;
}

void search_octave(const SurfOptions& options, const Grey& image, const Grey& mask, int octave,
                   std::vector<Keypoint>& found) {
  const Integral sums(image);
  const Integral allowed(mask, 1);
  const int step = 1 << octave;
  const auto size_of = [&](int layer) { return (9 + 6 * layer) * step; };
  const auto start = [&](int layer, int cell) { return step * (cell - size_of(layer) / 2 / step); };
  const auto response = [&](int layer, int x, int y) {
    const auto [xx, yy, xy] = hessian(sums, start(layer, x), start(layer, y), size_of(layer));
    return xx * yy - 0.81 * xy * xy;
  };
  for (int layer = 1; layer <= options.layers; ++layer) {
    const int size = size_of(layer);
    const int margin = size_of(layer + 1) / 2 / step + 1;
    for (int y = margin; y < image.height() / step - margin; ++y) {
      for (int x = margin; x < image.width() / step - margin; ++x) {
        if (response(layer, x, y) <= options.hessian_threshold) continue;
        const auto offset =
            peak_of([&](int dx, int dy, int ds) { return response(layer + ds, x + dx, y + dy); });
        if (!offset) continue;
        const int left = start(layer, x);
        const int top = start(layer, y);
        const Triple second = hessian(sums, left, top, size);
        const Keypoint keypoint{
            .x = static_cast<float>(left + (size - 1) / 2.0 + (*offset)[0] * step),
            .y = static_cast<float>(top + (size - 1) / 2.0 + (*offset)[1] * step),
            .size = static_cast<float>(rounded(size + (*offset)[2] * 6 * step)),
            .response = static_cast<float>(response(layer, x, y)),
            .octave = octave,
            .sign = second[0] + second[1] > 0 ? 1 : -1};
        if (mask.size() == 0 || (allowed.mean(left, top, left + size, top + size) >= 0.5 &&
                                 mask(rounded(keypoint.x), rounded(keypoint.y)) != 0)) {
          found.push_back(keypoint);
        }
      }
    }
  }
}

double gaussian(double x, double y, double sigma) {
  return std::exp(-(x * x + y * y) / (2 * sigma * sigma));
}

/// OpenCV's atan2.
double fast_atan2(double x, double y) {
  const double c =
      std::min(std::abs(x), std::abs(y)) / (std::max(std::abs(x), std::abs(y)) + 2e-16);
  double angle = (0.9997878412794807 * c - 0.3258083974640975 * std::pow(c, 3) +
                  0.1555786518463281 * std::pow(c, 5) - 0.04432655554792128 * std::pow(c, 7)) /
                 kRadians;
  if (std::abs(y) > std::abs(x)) angle = 90 - angle;
  if (x < 0) angle = 180 - angle;
  return y < 0 ? 360 - angle : angle;
}

float angle_of(const Grey& image, const Integral& sums, const Keypoint& keypoint, float scale) {
  const int side = 2 * rounded(2 * scale);
  std::array<std::array<double, 2>, 72> sectors{};
  for (int i = -6; i <= 6; ++i) {
    for (int j = -6; j <= 6; ++j) {
      const int x = rounded(keypoint.x + static_cast<float>(i) * scale - (side - 1) / 2.0);
      const int y = rounded(keypoint.y + static_cast<float>(j) * scale - (side - 1) / 2.0);
      const int right = x + side;
      const int bottom = y + side;
      if (i * i + j * j > 36 || x < 0 || y < 0 || right > image.width() ||
          bottom > image.height()) {
        continue;
      }
      const double dx =
          sums.mean(x + side / 2, y, right, bottom) - sums.mean(x, y, x + side / 2, bottom);
      const double dy =
          sums.mean(x, y, right, y + side / 2) - sums.mean(x, y + side / 2, right, bottom);
      const int direction = rounded(fast_atan2(dx, dy));
      for (int sector = 0; sector < 72; ++sector) {
        const int apart = std::abs(direction - 5 * sector);
        if (apart >= 30 && apart <= 330) continue;
        sectors[sector][0] += dx * gaussian(i, j, 2.5);
        sectors[sector][1] += dy * gaussian(i, j, 2.5);
      }
    }
  }
  const auto [x, y] =
      *std::ranges::max_element(sectors, {}, [](auto sum) { return std::hypot(sum[0], sum[1]); });
  return static_cast<float>(fast_atan2(x, -y));
}

int sample(const Grey& image, double x, double y) {
  if (x < 0 || y < 0 || x >= image.width() - 1 || y >= image.height() - 1) {
    return image(std::clamp(rounded(x), 0, image.width() - 1),
                 std::clamp(rounded(y), 0, image.height() - 1));
  }
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const auto across = [&](int row) {
    return std::lerp(image(left, row), image(left + 1, row), x - left);
  };
  return rounded(std::lerp(across(top), across(top + 1), y - top));
}

Image<int> patch_of(const Grey& image, const Keypoint& keypoint, float scale, bool upright) {
  const int side = static_cast<int>(21 * scale);
  const double half = (side - 1) / 2.0;
  const double cosine = std::cos(keypoint.angle * kRadians);
  const double sine = std::sin(keypoint.angle * kRadians);
  const auto window = [&](int column, int row) {
    return upright ? sample(image, rounded(keypoint.x - half) + row,
                            rounded(keypoint.y + half) - column)
                   : sample(image, keypoint.x + (column - half) * cosine - (row - half) * sine,
                            keypoint.y + (column - half) * sine + (row - half) * cosine);
  };
  const auto overlap = [&](int pixel, int index) {
    return std::min((pixel + 1) * side, (index + 1) * 21) - std::max(pixel * side, index * 21);
  };
  Image<int> patch(21, 21);
  for (int y = 0; y < 21; ++y) {
    for (int x = 0; x < 21; ++x) {
      double sum = 0;
      for (int row = y * side / 21; overlap(y, row) > 0; ++row) {
        for (int column = x * side / 21; overlap(x, column) > 0; ++column) {
          sum += overlap(y, row) * overlap(x, column) * window(column, row);
        }
      }
      patch(x, y) = rounded(sum / (side * side) + (side == 42 ? 0.01 : 0));
    }
  }
  return patch;
}

std::vector<float> descriptor_of(const Image<int>& patch, bool extended) {
  const int per_cell = extended ? 8 : 4;
  std::vector<float> values(16 * per_cell);
  // OpenCV's Gaussian puts both middle taps at its peak.
  const auto offset = [](int tap) { return tap == 9 || tap == 10 ? 0 : tap - 9.5; };
  for (int y = 0; y < 20; ++y) {
    for (int x = 0; x < 20; ++x) {
      const auto weight = static_cast<float>(gaussian(offset(x), offset(y), 3.3));
      const float dx =
          weight * (patch(x + 1, y) + patch(x + 1, y + 1) - patch(x, y) - patch(x, y + 1));
      const float dy =
          weight * (patch(x, y + 1) + patch(x + 1, y + 1) - patch(x, y) - patch(x + 1, y));
      float* cell = &values[(y / 5 * 4 + x / 5) * per_cell];
      cell[extended && dy < 0 ? 2 : 0] += dx;
      cell[!extended ? 2 : dy < 0 ? 3 : 1] += std::abs(dx);
      cell[!extended ? 1 : dx < 0 ? 6 : 4] += dy;
      cell[!extended ? 3 : dx < 0 ? 7 : 5] += std::abs(dy);
    }
  }
  const float length =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F));
  for (float& value : values) value /= length + 1e-7F;
  return values;
}

double distance(const std::vector<float>& a, const std::vector<float>& b) {
  if (a.size() != b.size()) return 2;
  return std::sqrt(std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                                      [](float x, float y) { return (x - y) * (x - y); }));
}

}  // namespace

Blobs::Blobs(const Features& features)
    : keypoints(features.keypoints().begin(), features.keypoints().end()) {
  const int length = features.descriptors().length;
  const auto* row = static_cast<const float*>(features.descriptors().data);
  for (int index = 0; index < features.size(); ++index, row += length) {
    descriptors.emplace_back(row, row + length);
    EXPECT_EQ(features.descriptors().signs[index], keypoints[index].sign);
  }
}

Blobs reference_description(const SurfOptions& options, const Grey& image,
                            const std::vector<Keypoint>& keypoints) {
  const Integral sums(image);
  Blobs blobs;
  for (Keypoint keypoint : keypoints) {
    const float scale = keypoint.size * 1.2F / 9;
    keypoint.angle = options.upright ? 270 : angle_of(image, sums, keypoint, scale);
    blobs.keypoints.push_back(keypoint);
    blobs.descriptors.push_back(
        descriptor_of(patch_of(image, keypoint, scale, options.upright), options.extended));
  }
  return blobs;
}

Blobs reference_blobs(const SurfOptions& options, const Grey& image, const Grey& mask) {
  std::vector<Keypoint> found;
  for (int octave = 0; octave < options.octaves; ++octave) {
    search_octave(options, image, mask, octave, found);
  }
  return reference_description(options, image, found);
}

testing::AssertionResult are_interchangeable(const Blobs& found, const Blobs& expected) {
  std::multimap<float, std::size_t> by_x;
  for (const Keypoint& keypoint : found.keypoints) by_x.emplace(keypoint.x, by_x.size());
  std::vector<double> distances;
  double aligned = 0;
  for (std::size_t index = 0; index < expected.keypoints.size(); ++index) {
    const Keypoint& a = expected.keypoints[index];
    const auto end = by_x.upper_bound(a.x + 0.1F);
    const auto twin = std::find_if(by_x.lower_bound(a.x - 0.1F), end, [&](const auto& entry) {
      const Keypoint& b = found.keypoints[entry.second];
      return std::hypot(a.x - b.x, a.y - b.y) <= 0.1 && a.size == b.size && a.octave == b.octave &&
             a.sign == b.sign && std::abs(a.response - b.response) <= 1e-3 * a.response;
    });
    if (twin == end) continue;
    aligned += std::abs(std::remainder(a.angle - found.keypoints[twin->second].angle, 360)) <= 1;
    distances.push_back(distance(expected.descriptors[index], found.descriptors[twin->second]));
  }
  if (distances.empty()) return testing::AssertionFailure() << "no keypoint is shared";
  std::ranges::sort(distances);
  const auto shared = static_cast<double>(distances.size());
  const double median = distances[distances.size() / 2];
  const auto most =
      static_cast<double>(std::max(found.keypoints.size(), expected.keypoints.size()));
  return testing::AssertionResult(shared >= 0.99 * most && aligned >= 0.99 * shared &&
                                  median < 0.02)
         << fmt::format("{} found, {} expected, {} shared, {} aligned; median distance {:.5f}",
                        found.keypoints.size(), expected.keypoints.size(), shared, aligned, median);
}

}  // namespace saccade::test
