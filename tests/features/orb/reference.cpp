#include "features/orb/reference.hpp"

#include <numbers>

#include "features/orb/params.hpp"

namespace saccade::test {
namespace {

struct Corner {
  int x, y;
  double response;
};

int at(const Grey& image, int x, int y) {
  const auto fold = [](int index, int size) {
    const int period = std::max(1, 2 * size - 2);
    return std::min(std::abs(index) % period, period - std::abs(index) % period);
  };
  return image(fold(x, image.width()), fold(y, image.height()));
}

Grey resized(const Grey& from, int width, int height) {
  const auto place = [](int index, int source, int size) {
    return std::rint(std::clamp((index + 0.5) * source / size - 0.5, 0.0, source - 1.0) * 256) /
           256;
  };
  Grey to(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double u = place(x, from.width(), width);
      const double v = place(y, from.height(), height);
      const int left = u;
      const int top = v;
      const auto row = [&](int j) {
        return std::lerp(at(from, left, j), at(from, left + 1, j), u - left);
      };
      to(x, y) = std::floor(std::lerp(row(top), row(top + 1), v - top) + 0.5);
    }
  }
  return to;
}

int fast_score(const Grey& image, int x, int y, int threshold) {
  constexpr std::array kSines{0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
  std::array<int, 32> ring{};
  for (int on = 0; on < 32; ++on) {
    ring[on] = image(x + kSines[on % 16], y + kSines[(on + 4) % 16]) - image(x, y);
  }
  int contrast = 0;
  for (int first = 0; first < 16; ++first) {
    const auto [least, most] = std::ranges::minmax(std::span(ring).subspan(first, 9));
    contrast = std::max({contrast, least, -most});
  }
  return contrast > threshold ? contrast - 1 : 0;
}

std::vector<Corner> fast_corners(const Grey& image, const Grey& mask, const OrbOptions& options) {
  Grey scores(image.width(), image.height());
  for (int y = 3; y < image.height() - 3; ++y) {
    for (int x = 3; x < image.width() - 3; ++x) {
      scores(x, y) = fast_score(image, x, y, options.fast_threshold);
    }
  }
  std::vector<Corner> corners;
  for (int y = options.edge; y < image.height() - options.edge; ++y) {
    for (int x = options.edge; x < image.width() - options.edge; ++x) {
      if (scores(x, y) == 0 || mask(x, y) == 0) continue;
      int lower = 0;
      for (int on = 0; on < 9; ++on) lower += scores(x + on % 3 - 1, y + on / 3 - 1) < scores(x, y);
      if (lower == 8) corners.push_back({x, y, static_cast<double>(scores(x, y))});
    }
  }
  return corners;
}

double harris(const Grey& image, const Corner& corner) {
  double xx = 0;
  double yy = 0;
  double xy = 0;
  for (int y = corner.y - 3; y <= corner.y + 3; ++y) {
    for (int x = corner.x - 3; x <= corner.x + 3; ++x) {
      int gx = 0;
      int gy = 0;
      for (const int along : {-1, 0, 0, 1}) {
        gx += at(image, x + 1, y + along) - at(image, x - 1, y + along);
        gy += at(image, x + along, y + 1) - at(image, x + along, y - 1);
      }
      xx += gx * gx;
      yy += gy * gy;
      xy += gx * gy;
    }
  }
  return (xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)) / std::pow(7140.0, 4);
}

void keep_best(std::vector<Corner>& corners, const Grey& image, int quota, OrbScore score) {
  const auto sort = [&] {
    std::ranges::sort(corners, {},
                      [](const Corner& c) { return std::tuple(-c.response, c.y, c.x); });
  };
  sort();
  if (score == OrbScore::harris && quota > 0 && !corners.empty()) {
    const double least = corners[std::min<int>(2 * quota, corners.size()) - 1].response;
    std::erase_if(corners, [&](const Corner& corner) { return corner.response < least; });
    for (Corner& corner : corners) corner.response = harris(image, corner);
    sort();
  }
  corners.resize(std::min<int>(quota, corners.size()));
}

double radians_of(const Grey& image, const Corner& corner, int radius, const int* disc) {
  double across = 0;
  double down = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -disc[std::abs(dy)]; dx <= disc[std::abs(dy)]; ++dx) {
      across += dx * at(image, corner.x + dx, corner.y + dy);
      down += dy * at(image, corner.x + dx, corner.y + dy);
    }
  }
  return std::atan2(down, across) + (down < 0 ? 2 * std::numbers::pi : 0);
}

int blurred(const Grey& image, int x, int y) {
  if (x < 0 || y < 0 || x >= image.width() || y >= image.height()) return at(image, x, y);
  constexpr std::array kWeights{0.21610594, 0.19071282, 0.13107488, 0.07015933};
  double sum = 0;
  for (int dy = -3; dy <= 3; ++dy) {
    for (int dx = -3; dx <= 3; ++dx) {
      sum += kWeights[std::abs(dx)] * kWeights[std::abs(dy)] * at(image, x + dx, y + dy);
    }
  }
  return std::lrint(sum);
}

Descriptor describe(const Grey& image, const Corner& corner, double radians, int wta_k,
                    const detail::OrbPattern& pattern) {
  const double cosine = std::cos(radians);
  const double sine = std::sin(radians);
  Descriptor bytes{};
  for (int tuple = 0; tuple < 128; ++tuple) {
    std::array<int, 4> values{};
    for (int point = 0; point < 4; ++point) {
      const int x = pattern.x[(tuple % 4 * 4 + point) * 32 + tuple / 4];
      const int y = pattern.y[(tuple % 4 * 4 + point) * 32 + tuple / 4];
      values[point] = blurred(image, corner.x + std::lrint(x * cosine - y * sine),
                              corner.y + std::lrint(x * sine + y * cosine));
    }
    const int first = values[0] < values[1] ? 1 : 0;
    const int second = values[2] < values[3] ? 3 : 2;
    int bits = first + 2 * (second - 2);
    if (wta_k == 3) bits = std::max_element(values.begin(), values.begin() + 3) - values.begin();
    if (wta_k == 4) bits = values[first] > values[second] ? first : second;
    bytes[tuple / 4] |= bits << tuple % 4 * 2;
  }
  return bytes;
}

}  // namespace

Copied reference_orb(const OrbOptions& options, const Grey& image, const Grey& mask) {
  const detail::OrbPattern pattern = detail::make_orb_pattern(options);
  Grey source = image;
  Grey source_mask(image.width(), image.height(), 255);
  std::ranges::transform(mask, source_mask.begin(), [](int value) { return value != 0 ? 255 : 0; });
  const double factor = 1.0 / options.scale_factor;
  int left = options.max_features;
  Copied features;
  for (int octave = 0; octave < options.levels; ++octave) {
    const float scale = std::pow(double{options.scale_factor}, octave - options.first_level);
    const auto shrunk = [&](float side) { return std::max(1L, std::lrint(side * (1 / scale))); };
    const Grey level = resized(source, shrunk(image.width()), shrunk(image.height()));
    Grey allowed = resized(source_mask, level.width(), level.height());
    if (octave > options.first_level) {
      for (std::uint8_t& pixel : allowed) pixel = pixel / 255 * 255;
      source = level;
      source_mask = allowed;
    }
    const int share = std::lrint(options.max_features * (1 - factor) * std::pow(factor, octave) /
                                 (1 - std::pow(factor, options.levels)));
    const int quota = octave + 1 < options.levels ? std::min(share, left) : left;
    left -= quota;
    std::vector<Corner> corners = fast_corners(level, allowed, options);
    keep_best(corners, level, quota, options.score);
    for (const Corner& corner : corners) {
      const double radians = radians_of(level, corner, options.patch_size / 2, pattern.disc);
      features.keypoints.push_back({corner.x * scale, corner.y * scale, options.patch_size * scale,
                                    static_cast<float>(radians * 180 / std::numbers::pi),
                                    static_cast<float>(corner.response), octave});
      features.descriptors.push_back(describe(level, corner, radians, options.wta_k, pattern));
    }
  }
  return features;
}

}  // namespace saccade::test
