// Finds a table's poses by its heading, however the program that wrote it names them.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

namespace saccade::detail {

/// Each is a column's index. The default is TUM's order.
struct PoseColumns {
  std::optional<std::size_t> time = 0;
  std::array<std::size_t, 3> position{1, 2, 3};
  std::array<std::size_t, 4> quaternion{4, 5, 6, 7};  ///< They are x, y, z and w.
  std::optional<std::size_t> nanoseconds;             ///< It adds to a time in whole seconds.
  std::optional<std::size_t> frame;
  std::optional<int> time_exponent;  ///< See time_exponent(). It is set if the heading has a unit.
  double metres_per_unit = 1;
  std::size_t count = 8;  ///< It counts all the heading's columns.
  char separator = ' ';

  [[nodiscard]] bool is_in_tum_order() const;
};

/// Nothing if the line names no position and quaternion. Throws BadFile if it names them so that
/// their order is in doubt.
std::optional<PoseColumns> read_pose_heading(const std::filesystem::path& path,
                                             std::string_view line);

}  // namespace saccade::detail
