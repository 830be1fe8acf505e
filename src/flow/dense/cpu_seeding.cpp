#include "flow/dense/cpu_seeding.hpp"

namespace saccade::detail {

CpuSeeding::CpuSeeding(ThreadPool& pool, const FlowSchedule& schedule)
    : pool_(pool), schedule_(schedule) {
  const MatchGrid& grid = schedule.match_grid();
  const std::size_t pixels = 2 * static_cast<std::size_t>(area_of(grid.level));
  const std::size_t nodes = node_count(grid);
  blurred_.resize(pixels);
  roots_.resize(pixels);
  descriptors_.resize(pixels);
  for (auto& motions : motions_) motions.resize(2 * nodes);
  for (auto& moments : moments_) moments.resize(kMoments * nodes);
  weights_.resize(nodes);
}

void CpuSeeding::describe(const FlowLevel& level) {
  const auto fill = [&](auto& values, const auto& value_at) {
    pool_.for_each(2 * level.height, [&, level](int row) {
      const int part = row / level.height;
      for (int x = 0; x < level.width; ++x)
        values[row * level.width + x] = value_at(level, part, x, row % level.height);
    });
  };
  fill(blurred_, [&](FlowLevel own, int part, int x, int y) {
    return orientations_along_row(pyramids_[part] + own.offset, own, gain_, x, y);
  });
  fill(roots_, [&](FlowLevel own, int part, int x, int y) {
    return orientation_roots(&blurred_[part * area_of(own)], own, x, y);
  });
  fill(descriptors_, [&](FlowLevel own, int part, int x, int y) {
    return describe_pixel(&roots_[part * area_of(own)], own, x, y);
  });
}

void CpuSeeding::match(const std::array<const float*, 2>& pyramids, float gain, float darkest) {
  pyramids_ = pyramids;
  gain_ = gain;
  darkest_ = darkest;
  for (const MatchPassParams& pass : schedule_.match_passes) {
    const MatchGrid& grid = pass.grid;
    if (starts_level(pass)) describe(grid.level);
    pool_.for_each(2 * grid.rows, [&](int row) {
      const int part = row / grid.rows;
      for (int column = 0; column < grid.columns; ++column) {
        motions_[1][row * grid.columns + column] =
            improve_match(pass, &descriptors_[part * area_of(grid.level)],
                          &descriptors_[(1 - part) * area_of(grid.level)],
                          &motions_[0][part * node_count(pass.before)], column, row % grid.rows);
      }
    });
    std::swap(motions_[0], motions_[1]);
  }
}

void CpuSeeding::interpolate(int part, PixelMotion* field) {
  const MatchGrid& grid = schedule_.match_grid();
  const FlowLevel& level = grid.level;
  const NodeMotion* forward = &motions_[0][part * node_count(grid)];
  const NodeMotion* backward = &motions_[0][(1 - part) * node_count(grid)];
  for (int fit = 0; fit < kAffineFits; ++fit) {
    pool_.for_each(grid.rows, [&](int row) {
      for (int column = 0, node = row * grid.columns; column < grid.columns; ++column, ++node) {
        if (fit == 0)
          weights_[node] = weigh_node(
              grid, pyramids_[part] + level.offset, gain_, darkest_, &roots_[part * area_of(level)],
              forward, backward, &descriptors_[part * area_of(level)],
              &descriptors_[(1 - part) * area_of(level)], field, column, row);
        set_moments(grid, weights_.data(), fit, node, moments_[0].data());
      }
    });
    for (int pass = 0; pass < kSpreadingPasses; ++pass) {
      pool_.for_each(pass % 2 == 0 ? grid.rows : grid.columns, [&](int line) {
        for (int moment = 0; moment < kMoments; ++moment)
          spread_moment(grid, weights_.data(), pass % 2, line, moment, moments_[0].data(),
                        moments_[1].data());
      });
      std::swap(moments_[0], moments_[1]);
    }
  }
  pool_.for_each(level.height, [&](int y) {
    for (int x = 0; x < level.width; ++x)
      field[y * level.width + x] = seeded_motion(grid, weights_.data(), moments_[0].data(), x, y);
  });
}

}  // namespace saccade::detail
