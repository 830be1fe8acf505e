#include "model/labelling.hpp"

#include <map>

#include "model/triangles.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

// A seam costs as much as one octave of Quality over a strip that is this many voxels wide.
constexpr float kSeamWidth = 4;
constexpr int kLabellingRounds = 5;

class Labelling {
 public:
  Labelling(const Mesh& mesh, std::span<const std::vector<Quality>> qualities, float voxel_size)
      : mesh_(mesh),
        qualities_(qualities),
        seam_cost_(kSeamWidth * voxel_size * kQualityPerOctave),
        count_(static_cast<int>(mesh.triangles.size())),
        neighbours_(count_, {-1, -1, -1}),
        labels_(count_, -1) {
    std::vector<std::pair<std::uint64_t, int>> sides;
    for (int index = 0; index < count_; ++index) {
      areas_.push_back(length(area_vector(mesh, mesh.triangles[index])));
      for (int side = 0; side < 3; ++side)
        sides.emplace_back(edge_key(mesh.triangles[index], side), 3 * index + side);
    }
    std::ranges::sort(sides);
    for (std::size_t at = 1; at < sides.size(); ++at) {
      if (sides[at - 1].first != sides[at].first) continue;
      const int first = sides[at - 1].second;
      const int second = sides[at].second;
      neighbours_[first / 3][first % 3] = second / 3;
      neighbours_[second / 3][second % 3] = first / 3;
    }
    std::vector<Quality> best(count_);
    for (int photo = 0; photo < std::ssize(qualities); ++photo) {
      for (int index = 0; index < count_; ++index) {
        if (qualities[photo][index] <= best[index]) continue;
        best[index] = qualities[photo][index];
        labels_[index] = photo;
      }
    }
  }

  /// Iterated conditional modes, over single triangles and then over whole charts. The second gets
  /// out of the first's local minima.
  void improve() {
    for (int index = 0; index < count_; ++index) relabel({&index, 1});
    std::vector<Chart> all = charts();
    std::ranges::stable_sort(all, {}, [](const Chart& chart) { return chart.triangles.size(); });
    for (const Chart& chart : all) relabel(chart.triangles);
  }

  [[nodiscard]] std::vector<Chart> charts() const {
    std::vector<Chart> all;
    std::vector<bool> is_taken(count_);
    for (int first = 0; first < count_; ++first) {
      if (is_taken[first]) continue;
      is_taken[first] = true;
      std::vector<int>& members = all.emplace_back(Chart{labels_[first], {first}}).triangles;
      for (std::size_t next = 0; next < members.size(); ++next) {
        for (const int other : neighbours_[members[next]]) {
          if (other < 0 || is_taken[other] || labels_[other] != labels_[first]) continue;
          is_taken[other] = true;
          members.push_back(other);
        }
      }
    }
    return all;
  }

 private:
  /// Gives triangles that have one label a neighbour's, if that costs less.
  void relabel(std::span<const int> members) {
    const int own = labels_[members[0]];
    if (own < 0) return;
    std::map<int, float> seams;
    for (const int member : members) {
      const Triangle& triangle = mesh_.triangles[member];
      for (int side = 0; side < 3; ++side) {
        const int other = neighbours_[member][side];
        if (other < 0 || labels_[other] < 0 || (members.size() > 1 && labels_[other] == own))
          continue;
        seams[labels_[other]] +=
            length(mesh_.vertices[triangle[side]] - mesh_.vertices[triangle[(side + 1) % 3]]);
      }
    }
    int best = own;
    float best_gain = 0;
    const float own_seam = seams[own];
    for (const auto& [label, seam] : seams) {
      float gain = label == own ? 0 : seam_cost_ * (seam - own_seam);
      for (std::size_t index = 0; index < members.size() && label != own && std::isfinite(gain);
           ++index) {
        const int member = members[index];
        const Quality quality = qualities_[label][member];
        gain += quality == 0
                    ? -INFINITY
                    : areas_[member] * static_cast<float>(quality - qualities_[own][member]);
      }
      if (gain > best_gain) std::tie(best, best_gain) = std::pair(label, gain);
    }
    for (const int member : members) labels_[member] = best;
  }

  const Mesh& mesh_;
  std::span<const std::vector<Quality>> qualities_;
  float seam_cost_;
  int count_;
  std::vector<std::array<int, 3>> neighbours_;
  std::vector<int> labels_;
  std::vector<float> areas_;
};

}  // namespace

std::vector<Chart> choose_charts(const Mesh& mesh, std::span<const std::vector<Quality>> qualities,
                                 float voxel_size) {
  Labelling labelling(mesh, qualities, voxel_size);
  for (int round = 0; round < kLabellingRounds; ++round) labelling.improve();
  return labelling.charts();
}

}  // namespace saccade::detail
