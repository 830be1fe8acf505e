#include "io/text/pose_columns.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kAxes = "xyzw";

/// One column's name, in lower case.
struct Name {
  std::vector<std::string> words;
  std::string unit;  ///< It is what stood in brackets, or else the last word.

  [[nodiscard]] bool has_word(std::initializer_list<std::string_view> wanted) const {
    return std::ranges::find_first_of(words, wanted) != words.end();
  }
  [[nodiscard]] bool has_part(std::initializer_list<std::string_view> wanted) const {
    return std::ranges::any_of(words, [&](const auto& word) { return mentions(word, wanted); });
  }
};

/// Brackets hold a unit, unless they hold the whole heading.
std::vector<Name> split_names(std::string_view line, char separator) {
  std::vector<Name> names(1);
  bool is_in_word = false;
  bool is_in_unit = false;
  bool has_ended = false;
  for (const char c : lower_case(line)) {
    const bool is_letter = std::isalnum(static_cast<unsigned char>(c)) != 0;
    if (c == '[' || c == '(') {
      is_in_unit =
          !names.back().words.empty() && (names.size() > 1 || separator != ' ' || !has_ended ||
                                          names.back().has_part({"time", "stamp"}));
    } else if (is_in_unit) {
      is_in_unit = c != ']' && c != ')';
      if (is_in_unit) names.back().unit += c;
    } else if (c == separator && separator != ' ') {
      names.emplace_back();
    } else if (c == ':') {
      // What came before, such as "columns:", was a title.
      if (names.size() == 1 || separator == ' ') names.assign(1, {});
      has_ended = false;
    } else if (separator == ' ' && (c == ' ' || c == '\t')) {
      has_ended = !names.back().words.empty();
    } else if (is_letter) {
      if (std::exchange(has_ended, false)) names.emplace_back();
      if (!is_in_word) names.back().words.emplace_back();
      names.back().words.back() += c;
    }
    is_in_word = is_letter;
  }
  for (Name& name : names) {
    if (name.unit.empty() && !name.words.empty()) name.unit = name.words.back();
  }
  return names;
}

/// The columns whose names differ only in an axis, such as quat_w, quat_x, quat_y and quat_z.
struct Vector {
  std::string stem;
  std::array<std::optional<std::size_t>, 4> columns;

  [[nodiscard]] bool has_xyz() const { return columns[0] && columns[1] && columns[2]; }
};

/// The name without its axis, and the axis, which is a word of its own or else ends one.
std::optional<std::pair<std::string, std::size_t>> split_axis(const Name& name) {
  for (const bool is_alone : {true, false}) {
    for (std::size_t word = name.words.size(); word-- > 0;) {
      const std::size_t axis = kAxes.find(name.words[word].back());
      if (axis == std::string_view::npos || (is_alone && name.words[word].size() > 1)) continue;
      std::string stem;
      for (std::size_t each = 0; each < name.words.size(); ++each) {
        stem += name.words[each];
        if (each == word) stem.pop_back();
      }
      return std::pair(stem, axis);
    }
  }
  return std::nullopt;
}

std::vector<Vector> find_vectors(const std::vector<Name>& names) {
  std::vector<Vector> vectors;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto split = split_axis(names[column]);
    if (!split) continue;
    const auto& [stem, axis] = *split;
    // In "x y z qx qy qz w", the w is the quaternion's.
    const bool is_bare_w = stem.empty() && kAxes[axis] == 'w';
    const auto last = std::find_if(vectors.rbegin(), vectors.rend(), [&, &own = stem](auto& each) {
      return each.stem == own || (is_bare_w && each.has_xyz() && !each.columns[3]);
    });
    Vector& vector =
        last != vectors.rend() && !last->columns[axis] ? *last : vectors.emplace_back(Vector{stem});
    vector.columns[axis] = column;
  }
  return vectors;
}

std::optional<std::size_t> find_column(const std::vector<Name>& names, const auto& fits) {
  const auto found = std::ranges::find_if(names, fits);
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

void find_clock(const std::vector<Name>& names, PoseColumns& columns) {
  const auto is_fraction = [](const Name& name) { return name.has_part({"nanosec", "nsec"}); };
  // A header's stamp tells when the pose was true, and rostopic's %time when it was heard of.
  columns.time = find_column(names, [&](const Name& name) {
    return name.has_part({"header"}) && name.has_part({"stamp"}) && !is_fraction(name);
  });
  if (!columns.time) {
    columns.time = find_column(names, [](const Name& name) {
      return name.has_part({"time", "stamp", "sec"}) ||
             (name.has_word({"t", "ts"}) && !split_axis(name));
    });
  }
  columns.frame = find_column(names, [](const Name& name) {
    return name.has_word({"frame", "frameid", "id", "index", "idx"}) &&
           !name.has_word({"header", "child"});
  });
  if (!columns.time) return;
  const std::size_t next = *columns.time + 1;
  if (next < names.size() && is_fraction(names[next])) columns.nanoseconds = next;
  constexpr std::array kUnits{"s", "ms", "us", "ns"};
  const auto* const unit = std::ranges::find(kUnits, names[*columns.time].unit);
  if (unit != kUnits.end()) columns.time_exponent = -3 * static_cast<int>(unit - kUnits.begin());
}

}  // namespace

bool PoseColumns::is_in_tum_order() const {
  return std::ranges::is_sorted(position) && std::ranges::is_sorted(quaternion) &&
         position[2] < quaternion[0];
}

std::optional<PoseColumns> read_pose_heading(const std::filesystem::path& path,
                                             std::string_view line) {
  constexpr std::size_t kLeastColumns = 7;
  constexpr std::size_t kLongestHeading = 65536;
  if (line.size() > kLongestHeading) return std::nullopt;
  PoseColumns columns;
  for (const char separator : {',', ';', '\t'}) {
    if (std::cmp_greater_equal(std::ranges::count(line, separator) + 1, kLeastColumns))
      columns.separator = separator;
  }
  const std::vector<Name> names = split_names(line, columns.separator);
  const auto refuse = [&](std::string_view doubt) {
    return file_error(path, "the heading {}; name the columns timestamp tx ty tz qx qy qz qw",
                      doubt);
  };
  if (find_column(names, [](const Name& name) { return name.has_word({"q0", "q1"}); }))
    throw refuse("numbers the quaternion's parts, which leaves it open where w is");

  const std::vector<Vector> vectors = find_vectors(names);
  const auto quaternion = std::ranges::find_if(
      vectors, [](const Vector& vector) { return vector.has_xyz() && vector.columns[3]; });
  const auto position = std::ranges::find_if(vectors, [](const Vector& vector) {
    return vector.has_xyz() && !vector.columns[3] && !vector.stem.starts_with('v') &&
           !mentions(vector.stem, {"vel", "acc", "ang", "gyr", "twist", "bias", "std", "cov"});
  });
  if (quaternion == vectors.end() || position == vectors.end()) {
    const std::string lower = lower_case(line);
    if (contains(lower, "qx") && lower.find("qw") < lower.find("qx"))
      throw refuse("has qw before qx, and no position that can be found");
    return std::nullopt;
  }
  if (quaternion->stem == position->stem && quaternion < position &&
      quaternion->columns[3] > quaternion->columns[0]) {
    throw refuse("has x y z w x y z, in which either three may be the position");
  }
  for (std::size_t axis = 0; axis < kAxes.size(); ++axis) {
    columns.quaternion[axis] = *quaternion->columns[axis];
    if (axis < 3) columns.position[axis] = *position->columns[axis];
  }
  const std::string& unit = names[columns.position[0]].unit;
  if (unit == "mm" || unit == "cm") columns.metres_per_unit = unit == "mm" ? 0.001 : 0.01;
  columns.count = names.size();
  find_clock(names, columns);
  // A lone column that is none of these is the time, by whatever name.
  if (!columns.time && !columns.frame && names.size() == kLeastColumns + 1 &&
      !split_axis(names[0])) {
    columns.time = 0;
  }
  return columns;
}

}  // namespace saccade::detail
