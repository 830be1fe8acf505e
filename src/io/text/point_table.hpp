// Tables of coordinates, as spreadsheets and scripts save them. docs/formats.md describes them.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace saccade::detail {

struct PointColumns {
  using Names = std::vector<std::string_view>;

  std::string_view noun;  ///< What the rows are, such as "matches".
  /// The ways to head the columns, in the order of trying. Messages use the last.
  std::vector<Names> headings;
  /// "xyxy" or the like, for a table that may have other headings or none. Else it is empty.
  std::string_view axes;
};

struct PointTable {
  std::vector<double> coordinates;  ///< Row by row.
  std::vector<float> distances;     ///< It is empty unless a column is headed "distance".
};

/// It gives nothing only if the columns have no axes, and the file has none of their headings.
std::optional<PointTable> read_point_table(const std::filesystem::path& path,
                                           const PointColumns& columns);

}  // namespace saccade::detail
