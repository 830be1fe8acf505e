#include "volume/free_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "saccade/error.hpp"
#include "volume/free_space_passes.hpp"
#include "volume/kernels/blocks.h"

namespace saccade::detail {
namespace {

// It is the frame's cells in one task of the thread pool, and a multiple of any vector.
constexpr int kCellsInTask = 2048;
// In cells: how far from a reading classify() looks, beyond the noise. It covers a predicted pose's
// error.
constexpr float kClassMargin = 1.5F;

int chunk_of(double cell) { return static_cast<int>(std::floor(cell / kChunkSide)); }

/// For a rotation that is scaled by 1 / `cell_size`.
Rigid inverse_of(const Rigid& pose, float cell_size) {
  const float scale = square(cell_size);
  Rigid inverse{scaled(point(pose.x.x, pose.y.x, pose.z.x), scale),
                scaled(point(pose.x.y, pose.y.y, pose.z.y), scale),
                scaled(point(pose.x.z, pose.y.z, pose.z.z), scale)};
  inverse.shift = scaled(rotated(inverse, pose.shift), -1);
  return inverse;
}

Point corner_of(const FreeSpace::Window& window, int entry) {
  const int row = entry / window.size[0];
  const int layer = row / window.size[1];
  return scaled(point(static_cast<float>(entry % window.size[0]),
                      static_cast<float>(row % window.size[1]), static_cast<float>(layer)),
                kChunkSide);
}

int after_hit(CellEvidence cell) {
  if (is_surely_free(cell)) return kNewlyOccupiedEvidence;
  if (is_newly_occupied(cell)) return cell - 1;
  return cell < kOccupiedEvidence ? min_int(max_int(cell, 0) + kHitEvidence, kOccupiedEvidence)
                                  : min_int(cell + 1, kSettledEvidence);
}

int after_moving_hit(CellEvidence cell) {
  if (is_newly_occupied(cell)) return kLeastFreeEvidence;
  return is_surely_free(cell) ? cell + 1 : min_int(max_int(cell, 0) + 1, kSettledEvidence);
}

}  // namespace

float free_cell_size(float max_depth) {
  // A room gets 5 cm, which is what planners use.
  constexpr float kLeast = 0.05F;
  constexpr float kCellsInRange = 160;
  return std::max(kLeast, max_depth / kCellsInRange);
}

FreeSpace::FreeSpace(ThreadPool& threads, FreeSpaceContents contents, float max_depth,
                     std::size_t memory_budget)
    : threads_(&threads),
      contents_(std::move(contents)),
      // A loaded grid may be much finer than this range would have chosen.
      max_depth_(std::min(max_depth, 400 * contents_.cell_size)),
      memory_budget_(memory_budget) {}

void FreeSpace::open_window(const DepthCells& frame, const Pose& world_from_camera) {
  const Pinhole camera = to_pinhole(frame.camera());
  const Rigid turn = to_rigid({.rotation = world_from_camera.rotation});
  std::array<double, 3> low{};
  std::array<double, 3> high{};
  for (int corner = 0; corner < 4; ++corner) {
    const auto [x, y, z] =
        scaled(rotated(turn, corner_ray(camera, corner)), max_depth_ / cell_size());
    for (int axis = 0; const double place : {x, y, z}) {
      low[axis] = std::min(low[axis], place);
      high[axis] = std::max(high[axis], place);
      ++axis;
    }
  }
  Pose window_from_camera = world_from_camera;
  for (double& entry : window_from_camera.rotation) entry /= cell_size();
  for (int axis = 0; axis < 3; ++axis) {
    double& place = window_from_camera.translation[axis];
    place /= cell_size();
    const int first = window_.corner[2 - axis] = chunk_of(place + low[axis]);
    window_.size[axis] = chunk_of(place + high[axis]) - first + 1;
    place -= 1.0 * kChunkSide * first;
  }
  window_.window_from_camera = to_rigid(window_from_camera);
  const auto [columns, rows, layers] = window_.size;
  window_.first_cells.assign(static_cast<std::size_t>(columns) * rows * layers, 0);
  const auto [first_z, first_y, first_x] = window_.corner;
  for (int row = 0; row < rows * layers; ++row) {
    const int z = first_z + row / rows;
    const int y = first_y + row % rows;
    for (auto chunk = contents_.first_cells.lower_bound({z, y, first_x});
         chunk != contents_.first_cells.end() && chunk->first < ChunkKey{z, y, first_x + columns};
         ++chunk)
      window_.first_cells[row * columns + chunk->first[2] - first_x] = chunk->second;
  }
}

void FreeSpace::find_visible_chunks(const DepthCells& frame) {
  const Pinhole camera = to_pinhole(frame.camera());
  const Rigid camera_from_window = inverse_of(window_.window_from_camera, cell_size());
  // The deepest reading of each tile bounds what can be seen through it.
  constexpr int kTile = 8;
  const int tile_columns = divide_up(camera.width, kTile);
  std::vector<float> deepest(tile_columns * divide_up(camera.height, kTile));
  std::vector<float> band(tile_columns * kTile);
  for (int top = 0; top < camera.height; top += kTile) {
    std::ranges::fill(band, 0);
    for (int y = top; y < std::min(top + kTile, camera.height); ++y) {
      for (int x = 0; x < camera.width; ++x)
        band[x] = fmaxf(band[x], pinhole_depths_[y * camera.width + x]);
    }
    for (int tile = 0; tile < tile_columns; ++tile)
      deepest[top / kTile * tile_columns + tile] =
          *std::max_element(&band[tile * kTile], &band[tile * kTile] + kTile);
  }
  const auto may_be_seen = [&](Point corner) {
    Point low = point(INFINITY, INFINITY, INFINITY);
    Point high = scaled(low, -1);
    for (unsigned index = 0; index < 8; ++index) {
      const Point side = point(static_cast<float>(index & 1U), static_cast<float>(index >> 1U & 1U),
                               static_cast<float>(index >> 2U));
      const Point at = moved(camera_from_window, plus(corner, scaled(side, kChunkSide)));
      const float inverse = 1 / fmaxf(at.z, 1e-4F);
      const float u = camera.fx * at.x * inverse + camera.cx;
      const float v = camera.fy * at.y * inverse + camera.cy;
      low = point(fminf(u, low.x), fminf(v, low.y), fminf(at.z, low.z));
      high = point(fmaxf(u, high.x), fmaxf(v, high.y), fmaxf(at.z, high.z));
    }
    if (high.z <= 0 || high.x < -1 || high.y < -1 || low.x > static_cast<float>(camera.width) ||
        low.y > static_cast<float>(camera.height))
      return false;
    const auto tile_of = [](float place, int side) {
      return static_cast<int>(clamp_to_image(place, side)) / kTile;
    };
    for (int y = tile_of(low.y, camera.height); y <= tile_of(high.y + 1, camera.height); ++y) {
      for (int x = tile_of(low.x, camera.width); x <= tile_of(high.x + 1, camera.width); ++x) {
        const float depth = deepest[y * tile_columns + x];
        if (depth > 0 && depth + cell_size() > low.z) return true;
      }
    }
    return false;
  };
  visible_.clear();
  for (int entry = 0; entry < std::ssize(window_.first_cells); ++entry) {
    const Point corner = corner_of(window_, entry);
    if (!may_be_seen(corner)) continue;
    if (window_.first_cells[entry] == 0) {
      if (memory_used() + kChunkCells > memory_budget_ || contents_.cells.size() > kMaxFreeCells) {
        is_full_ = true;
        continue;
      }
      const auto [z, y, x] = window_.corner;
      window_.first_cells[entry] = static_cast<int>(contents_.cells.size());
      contents_.cells.resize(contents_.cells.size() + kChunkCells);
      contents_
          .first_cells[{z + chunk_of(corner.z), y + chunk_of(corner.y), x + chunk_of(corner.x)}] =
          window_.first_cells[entry];
    }
    visible_.push_back(entry);
  }
}

void FreeSpace::put_off(const DepthCells& frame, const Pose& world_from_camera,
                        std::span<const uchar> moving) {
  catch_up();
  frame_ = frame;
  world_from_frame_ = world_from_camera;
  moving_.assign(moving.begin(), moving.end());
  is_behind_ = true;
}

FreeSpace FreeSpace::caught_up() const {
  FreeSpace copy = *this;
  copy.catch_up();
  return copy;
}

void FreeSpace::catch_up() {
  if (!std::exchange(is_behind_, false)) return;
  const DepthCells& frame = *frame_;
  const std::span<const uchar> moving = moving_;
  const int count = frame.size();
  pinhole_depths_ = frame.undistorted();
  // A reading beyond the range still shows that the range is free.
  for (float& depth : pinhole_depths_)
    depth = fminf(depth - depth_noise(fminf(depth, max_depth_)), max_depth_);
  open_window(frame, world_from_frame_);
  find_visible_chunks(frame);

  // A cell that is hit is not carved too, so its new value is set aside first.
  std::vector<CellEvidence>& cells = contents_.cells;
  const int tasks = divide_up(count, kCellsInTask);
  hits_.resize(static_cast<std::size_t>(tasks) * kCellsInTask);
  after_hits_.resize(count);
  threads_->for_each_run(count, kCellsInTask, [&](int first, int end) {
    locate_readings(window_, frame, first, end, max_depth_, 0, 0, &hits_[first]);
    for (int index = first; index < end; ++index) {
      const CellEvidence before = cells[hits_[index]];
      after_hits_[index] = static_cast<CellEvidence>(
          !moving.empty() && moving[index] != 0 ? after_moving_hit(before) : after_hit(before));
    }
  });
  const Rigid camera_from_window = inverse_of(window_.window_from_camera, cell_size());
  threads_->for_each(static_cast<int>(visible_.size()), [&](int index) {
    carve_chunk(camera_from_window, to_pinhole(frame.camera()), pinhole_depths_.data(),
                corner_of(window_, visible_[index]), &cells[window_.first_cells[visible_[index]]]);
  });
  CellEvidence* const grid = cells.data();
  const int* const hits = hits_.data();
  const CellEvidence* const after = after_hits_.data();
  for (int index = 0; index < count; ++index) grid[hits[index]] = after[index];
  std::fill_n(grid, kChunkCells, 0);
}

void FreeSpace::classify(const DepthCells& frame, const Pose& world_from_camera,
                         std::span<PlaceClass> classes) {
  open_window(frame, world_from_camera);
  threads_->for_each_run(frame.size(), kCellsInTask, [&](int first, int end) {
    std::array<std::array<int, kCellsInTask>, 3>
        places;  // NOLINT(*-member-init): it is filled next.
    for (int margins = -1; margins <= 1; ++margins) {
      locate_readings(window_, frame, first, end, max_depth_, kClassMargin * cell_size(), margins,
                      places[margins + 1].data());
    }
    const CellEvidence* const cells = contents_.cells.data();
    PlaceClass* const to = &classes[first];
    for (int index = 0; index < end - first; ++index) {
      CellEvidence most = kLeastFreeEvidence;
      for (const auto& place : places) {
        const CellEvidence cell = cells[place[index]];
        most = is_newly_occupied(cell) ? most : std::max(most, cell);
      }
      to[index] = static_cast<PlaceClass>((most > 0 ? 1 : 0) - (is_surely_free(most) ? 1 : 0) +
                                          (cells[places[1][index]] == kSettledEvidence ? 1 : 0));
    }
  });
}

int FreeSpace::clear_octants(const std::array<double, 3>& low, double side) const {
  constexpr int kMaxOctantsNotFree = 2;
  const double scale = 1 / cell_size();
  // Each axis has the cells at the quarters of the side.
  std::array<std::array<unsigned, 5>, 3> cells{};
  for (int axis = 0; axis < 3; ++axis) {
    const double place = low[axis] * scale - 1.0 * kChunkSide * window_.corner[2 - axis];
    if (place < 0 || place + side * scale >= kChunkSide * window_.size[axis]) return 0;
    for (int quarter = 0; quarter <= 4; ++quarter)
      cells[axis][quarter] = static_cast<int>(place + side * scale * quarter / 4);
  }
  const auto is_free = [&](unsigned x, unsigned y, unsigned z) {
    constexpr unsigned kSide = kChunkSide;
    const int chunk =
        window_
            .first_cells[(z / kSide * window_.size[1] + y / kSide) * window_.size[0] + x / kSide];
    return is_surely_free(
        contents_.cells[chunk + (z % kSide * kSide + y % kSide) * kSide + x % kSide]);
  };
  const auto cell_of = [&](unsigned octant, unsigned axis, int quarters) {
    return cells[axis][2 * (octant >> axis & 1U) + quarters];
  };
  int not_free = 0;
  for (unsigned octant = 0; octant < 8; ++octant) {
    not_free +=
        is_free(cell_of(octant, 0, 1), cell_of(octant, 1, 1), cell_of(octant, 2, 1)) ? 0 : 1;
    if (not_free > kMaxOctantsNotFree) return 0;
  }
  unsigned clear = 0;
  for (unsigned octant = 0; octant < 8; ++octant) {
    bool is_clear = true;
    for (unsigned z = cell_of(octant, 2, 0); is_clear && z <= cell_of(octant, 2, 2); ++z) {
      for (unsigned y = cell_of(octant, 1, 0); y <= cell_of(octant, 1, 2); ++y) {
        for (unsigned x = cell_of(octant, 0, 0); x <= cell_of(octant, 0, 2); ++x)
          is_clear &= is_free(x, y, z);
      }
    }
    clear |= (is_clear ? 1U : 0U) << octant;
  }
  return static_cast<int>(clear);
}

OccupancyGrid FreeSpace::to_grid(const std::optional<Box>& box) const {
  using Place = std::array<double, 3>;
  const auto for_each_seen_row = [&](const auto& visit) {
    for (const auto& [key, first] : contents_.first_cells) {
      for (int row = 0; row < kChunkSide * kChunkSide; ++row) {
        const std::span cells(&contents_.cells[first + row * kChunkSide], kChunkSide);
        const int layer = row / kChunkSide;
        if (std::ranges::count(cells, 0) == kChunkSide) continue;
        visit(Place{1.0 * kChunkSide * key[2], 1.0 * kChunkSide * key[1] + row % kChunkSide,
                    1.0 * kChunkSide * key[0] + layer},
              cells);
      }
    }
  };
  Place low{INFINITY, INFINITY, INFINITY};
  Place high{-INFINITY, -INFINITY, -INFINITY};
  const auto include = [&](const Place& place) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], std::floor(place[axis]));
      high[axis] = std::max(high[axis], std::floor(place[axis]));
    }
  };
  if (box) {
    // A face that lies between two cells takes in only the inner one.
    constexpr double kInset = 1e-3;
    for (const auto& [corner, inset] : {std::pair(box->low, kInset), {box->high, -kInset}})
      include({corner.x / cell_size() + inset, corner.y / cell_size() + inset,
               corner.z / cell_size() + inset});
  } else {
    for_each_seen_row([&](const Place& start, std::span<const CellEvidence> cells) {
      for (int x = 0; x < kChunkSide; ++x) {
        if (cells[x] != 0) include({start[0] + x, start[1], start[2]});
      }
    });
    if (low[0] > high[0]) throw InvalidArgument("the map is empty: no space has been seen yet");
  }
  const Place sides{high[0] - low[0] + 1, high[1] - low[1] + 1, high[2] - low[2] + 1};
  const std::size_t count = checked_grid_cells(sides);
  const auto centre = [&](int axis) { return static_cast<float>((low[axis] + 0.5) * cell_size()); };
  OccupancyGrid grid{
      {centre(0), centre(1), centre(2)},
      cell_size(),
      {static_cast<int>(sides[0]), static_cast<int>(sides[1]), static_cast<int>(sides[2])},
      std::vector<std::int8_t>(count)};
  for_each_seen_row([&](const Place& start, std::span<const CellEvidence> cells) {
    if (start[1] < low[1] || start[1] > high[1] || start[2] < low[2] || start[2] > high[2]) return;
    const auto first = static_cast<std::ptrdiff_t>(
        ((start[2] - low[2]) * sides[1] + start[1] - low[1]) * sides[0] + start[0] - low[0]);
    for (int x = 0; x < kChunkSide; ++x) {
      if (start[0] + x >= low[0] && start[0] + x <= high[0])
        grid.cells[first + x] =
            std::clamp(cells[x], OccupancyGrid::kFree, OccupancyGrid::kOccupied);
    }
  });
  return grid;
}

}  // namespace saccade::detail
