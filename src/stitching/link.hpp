// What is known of two images that overlap.
#pragma once

#include <numeric>
#include <vector>

#include "registration/planar_maps.hpp"

namespace saccade::detail {

struct Link {
  int first = 0;
  int second = 0;
  std::vector<Correspondence<float>> matches;  ///< The inliers of the pair's own model.
  double step = 0;      ///< The pixels between the samples that gave them. Their noise follows it.
  double residual = 0;  ///< Their median distance from that model, in steps.
};

/// Disjoint sets of images.
class Groups {
 public:
  explicit Groups(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int group_of(int image) {
    while (parents_[image] != image) image = parents_[image] = parents_[parents_[image]];
    return image;
  }
  void join(const Link& link) { parents_[group_of(link.second)] = group_of(link.first); }

 private:
  std::vector<int> parents_;
};

}  // namespace saccade::detail
