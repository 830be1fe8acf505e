#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

std::vector<int> KeyframeGraph::links_from(int from, bool through_loops) const {
  std::vector<std::vector<int>> neighbours(keyframes.size());
  const auto connect = [&](const std::vector<Link>& links) {
    for (const Link& link : links) {
      neighbours[link.first].push_back(link.second);
      neighbours[link.second].push_back(link.first);
    }
  };
  connect(steps);
  if (through_loops) connect(loops);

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

}  // namespace saccade::detail
