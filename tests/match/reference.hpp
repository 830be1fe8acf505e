// Generated descriptors, and a naive brute-force matcher as the reference.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <ostream>
#include <random>
#include <span>
#include <vector>

#include "saccade/matching.hpp"

namespace saccade {

inline void PrintTo(const Match& match, std::ostream* out) {
  *out << match.query << " -> " << match.train << " at " << match.distance << ", then "
       << match.second_train << " at " << match.second_distance;
}

namespace test {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Packed rows. Only the vector that the metric needs is filled.
struct DescriptorSet {
  Metric metric = Metric::hamming;
  int length = 0;
  std::vector<std::uint8_t> bytes;
  std::vector<float> floats;
  std::vector<std::int8_t> signs;

  [[nodiscard]] int count() const {
    return static_cast<int>(bytes.size() + floats.size()) / length;
  }
  [[nodiscard]] DescriptorView view() const {
    const void* data = floats.empty() ? static_cast<const void*>(bytes.data()) : floats.data();
    return {data, count(), length, metric, 0, Memory::host, signs.empty() ? nullptr : signs.data()};
  }
};

/// Rows near a few centres that all sets share, so there are ties, duplicates and clear winners.
/// The floats are small whole numbers, whose sums are exact in any order.
inline DescriptorSet clustered_set(Metric metric, int count, int length, unsigned seed) {
  std::mt19937 random(seed);
  DescriptorSet set{metric, length};
  for (int row = 0; row < count; ++row) {
    std::minstd_rand centre(1 + random() % 97);
    const unsigned noise = random() % 40;
    for (int index = 0; index < length; ++index) {
      const auto shared = centre() >> 8U;
      const auto value = static_cast<std::uint8_t>(random() % 32 < noise ? random() : shared);
      if (metric == Metric::l2) {
        set.floats.push_back(static_cast<float>(value % 16) - 8);
      } else {
        set.bytes.push_back(value);
      }
    }
  }
  return set;
}

inline DescriptorSet random_bits(int count, unsigned seed) {
  std::mt19937 random(seed);
  DescriptorSet set{Metric::hamming, 32, std::vector<std::uint8_t>(std::size_t{32} * count)};
  std::ranges::generate(set.bytes, std::ref(random));
  return set;
}

inline double distance_between(const DescriptorSet& a, int row, const DescriptorSet& b, int other) {
  if (!a.signs.empty() && !b.signs.empty() && a.signs[row] * b.signs[other] < 0) return kInfinity;
  double sum = 0;
  for (int i = row * a.length, j = other * a.length; i < (row + 1) * a.length; ++i, ++j) {
    if (a.metric == Metric::l2) {
      sum += std::pow(double{a.floats[i]} - b.floats[j], 2);
    } else {
      const unsigned bits = a.bytes[i] ^ b.bytes[j];
      sum += std::popcount(a.metric == Metric::hamming ? bits : (bits | bits >> 1U) & 0x55U);
    }
  }
  return a.metric == Metric::l2 ? std::sqrt(sum) : sum;
}

inline Match two_nearest(const DescriptorSet& own, int row, const DescriptorSet& others) {
  std::vector<std::pair<double, int>> all(2, {kInfinity, -1});
  for (int other = 0; other < others.count(); ++other) {
    const double distance = distance_between(own, row, others, other);
    if (std::isfinite(distance)) all.emplace_back(distance, other);
  }
  std::ranges::partial_sort(all, all.begin() + 2);
  return {row, all[0].second, static_cast<float>(all[0].first), all[1].second,
          static_cast<float>(all[1].first)};
}

inline std::vector<Match> reference_matches(const DescriptorSet& queries,
                                            const DescriptorSet& train,
                                            const MatcherOptions& options = {}) {
  const double thousandths = std::round(1000 * options.ratio);
  const auto passes = [&](const Match& match) {
    return match.train >= 0 &&
           (options.ratio == 1 || 1000.0 * match.distance < thousandths * match.second_distance);
  };
  std::vector<Match> matches;
  for (int query = 0; query < queries.count(); ++query) {
    const Match match = two_nearest(queries, query, train);
    if (!passes(match)) continue;
    if (options.mutual) {
      const Match reverse = two_nearest(train, match.train, queries);
      if (reverse.train != query || !passes(reverse)) continue;
    }
    matches.push_back(match);
  }
  return matches;
}

/// Rows agree exactly, and so do Hamming distances: they differ by far more than the tolerance.
inline void expect_same(std::span<const Match> found, const std::vector<Match>& expected) {
  const auto close = [](float a, float b) { return a == b || std::abs(a - b) < 2e-6F * b; };
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t index = 0; index < found.size(); ++index) {
    Match rounded = found[index];
    const Match& truth = expected[index];
    if (close(rounded.distance, truth.distance)) rounded.distance = truth.distance;
    if (close(rounded.second_distance, truth.second_distance)) {
      rounded.second_distance = truth.second_distance;
    }
    ASSERT_EQ(rounded, truth);
  }
}

}  // namespace test
}  // namespace saccade
