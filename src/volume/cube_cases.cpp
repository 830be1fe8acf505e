// The table is derived, not listed: draw the contour on each face of the cube, join the lines into
// loops, and fill each loop with triangles. A face's lines depend on its own corners alone, so the
// two cubes that share it agree, even where the face is ambiguous.
#include "volume/cube_cases.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

namespace saccade::detail {
namespace {

int edge_between(int corner, int other) {
  return (corner & other) + 8 * std::countr_zero(static_cast<unsigned>(corner ^ other));
}

/// Counter-clockwise, as seen from outside the cube.
std::array<int, 4> face_corners(int axis, int side) {
  const int base = side << axis;
  const int u = 1 << (axis + 1) % 3;
  const int v = 1 << (axis + 2) % 3;
  if (side == 1) return {base, base + u, base + u + v, base + v};
  return {base, base + v, base + u + v, base + u};
}

/// For each edge that the contour crosses, the edge that it crosses next. Every run of inside
/// corners around a face is cut off by a line of its own.
std::map<int, int> contour_lines(int pattern) {
  std::map<int, int> next;
  for (int face = 0; face < 6; ++face) {
    const std::array<int, 4> corners = face_corners(face / 2, face % 2);
    const auto inside = [&](int step) { return (pattern >> corners[step % 4] & 1) != 0; };
    const auto edge_after = [&](int step) {
      return edge_between(corners[step % 4], corners[(step + 1) % 4]);
    };
    for (int entry = 0; entry < 4; ++entry) {
      if (inside(entry) || !inside(entry + 1)) continue;
      int exit = entry + 1;
      while (inside(exit + 1)) ++exit;
      next[edge_after(entry)] = edge_after(exit);
    }
  }
  return next;
}

bool share_a_face(int edge, int other) {
  for (int axis = 0; axis < 3; ++axis) {
    if (axis != edge / 8 && axis != other / 8 && ((edge ^ other) >> axis & 1) == 0) return true;
  }
  return false;
}

/// A fan, from a vertex none of whose diagonals lies in a face: the next cube might draw the same.
void fill_loop(std::vector<int> loop, CubeCase& cube) {
  const auto lies_in_face = [&](int edge) { return share_a_face(loop[0], edge); };
  for (std::size_t turn = 0; turn < loop.size(); ++turn) {
    if (std::none_of(loop.begin() + 2, loop.end() - 1, lies_in_face)) break;
    std::rotate(loop.begin(), loop.begin() + 1, loop.end());
  }
  for (std::size_t last = 2; last < loop.size(); ++last) {
    int side = 3 * cube.triangles++;
    for (const int edge : {loop[0], loop[last - 1], loop[last]}) {
      cube.edges[side++] = static_cast<uchar>(edge);
    }
  }
}

CubeCase triangulate(int pattern) {
  CubeCase cube{};
  std::map<int, int> next = contour_lines(pattern);
  while (!next.empty()) {
    std::vector<int> loop;
    for (int edge = next.begin()->first; next.contains(edge); edge = next.extract(edge).mapped()) {
      loop.push_back(edge);
    }
    fill_loop(loop, cube);
  }
  return cube;
}

}  // namespace

const std::array<CubeCase, 256>& cube_cases() {
  static const std::array<CubeCase, 256> table = [] {
    std::array<CubeCase, 256> cases{};
    for (int pattern = 0; pattern < 256; ++pattern) cases[pattern] = triangulate(pattern);
    return cases;
  }();
  return table;
}

}  // namespace saccade::detail
