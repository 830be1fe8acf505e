#include "slam/map/keyframe_graph.hpp"

#include "core/checks.hpp"

namespace saccade::detail {

// A breadth-first search.
std::vector<int> KeyframeGraph::hops_from(int from, bool through_loops) const {
  std::vector<std::vector<int>> neighbours(keyframes.size());
  const auto connect = [&](const std::vector<PoseEdge>& edges) {
    for (const PoseEdge& edge : edges) {
      neighbours[edge.first].push_back(edge.second);
      neighbours[edge.second].push_back(edge.first);
    }
  };
  connect(odometry_edges);
  if (through_loops) connect(loop_edges);

  std::vector<int> hops(keyframes.size(), kUnreached);
  hops[from] = 0;
  std::vector<int> queue{from};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const int neighbour : neighbours[queue[next]]) {
      if (hops[neighbour] != kUnreached) continue;
      hops[neighbour] = hops[queue[next]] + 1;
      queue.push_back(neighbour);
    }
  }
  return hops;
}

int KeyframeGraph::add(Keyframe keyframe, int parent) {
  const int index = size();
  keyframes.push_back(std::move(keyframe));
  if (parent >= 0) {
    odometry_edges.push_back({parent, index, inverse(pose_of(parent)) * pose_of(index)});
  }
  return index;
}

void KeyframeGraph::append(KeyframeGraph other, PoseEdge edge) {
  const int offset = size();
  const Pose new_from_old =
      pose_of(edge.first) * edge.first_from_second * inverse(other.pose_of(edge.second));
  for (Keyframe& keyframe : other.keyframes) {
    keyframe.world_from_camera = orthonormalized(new_from_old * keyframe.world_from_camera);
    keyframes.push_back(std::move(keyframe));
  }
  for (const auto edges : {&KeyframeGraph::odometry_edges, &KeyframeGraph::loop_edges}) {
    for (const auto& [first, second, first_from_second, weight] : other.*edges) {
      (this->*edges).push_back({first + offset, second + offset, first_from_second, weight});
    }
  }
  edge.second += offset;
  odometry_edges.push_back(edge);
}

}  // namespace saccade::detail
