#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

std::vector<int> KeyframeGraph::hops_from(int from, bool through_loops) const {
  std::vector<std::vector<int>> neighbours(keyframes.size());
  const auto connect = [&](const std::vector<PoseEdge>& links) {
    for (const PoseEdge& link : links) {
      neighbours[link.first].push_back(link.second);
      neighbours[link.second].push_back(link.first);
    }
  };
  connect(odometry_edges);
  if (through_loops) connect(loop_edges);

  std::vector<int> counts(keyframes.size(), kUnreached);
  counts[from] = 0;
  std::vector<int> queue{from};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const int neighbour : neighbours[queue[next]]) {
      if (counts[neighbour] != kUnreached) continue;
      counts[neighbour] = counts[queue[next]] + 1;
      queue.push_back(neighbour);
    }
  }
  return counts;
}

int KeyframeGraph::add(Keyframe keyframe, int parent) {
  const int index = size();
  keyframes.push_back(std::move(keyframe));
  if (parent >= 0) {
    odometry_edges.push_back({parent, index, inverse(pose_of(parent)) * pose_of(index)});
  }
  return index;
}

}  // namespace saccade::detail
