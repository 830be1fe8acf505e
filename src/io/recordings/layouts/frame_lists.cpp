#include "io/recordings/layouts/frame_lists.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "io/recordings/layouts/listing.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kEmptyList =
    "no frames are listed: expected rows of a timestamp and a file name";

/// The timestamp in that field, and the file after it.
FrameFile read_frame(const std::filesystem::path& list, const TextRow& row, std::size_t field) {
  if (row.size() < field + 2) {
    throw row.error("expected a timestamp and a file name");
  }
  std::string name(row.path_from(field + 1));
  std::ranges::replace(name, '\\', '/');
  return {row.timestamp(field), list.parent_path() / name, 0, std::string(row.text(field))};
}

struct Entry : FrameFile {
  FrameFile color;
};

/// associate.py writes its two files in the order in which it was given them.
Entry read_association(const std::filesystem::path& list, const TextRow& row) {
  const FrameFile first = read_frame(list, row, 0);
  const std::size_t middle = row.last_of_path(1) + 1;
  const FrameFile second = read_frame(list, row, middle);
  const auto names_depth = [&](std::size_t field) {
    return lower_case(row.path_from(field)).find("depth") != std::string::npos;
  };
  if (names_depth(1) == names_depth(middle + 1)) {
    throw row.error("to tell depth from colour, exactly one of the two paths must hold 'depth'");
  }
  return names_depth(1) ? Entry{first, second} : Entry{second, first};
}

/// Puts the entries in time order, drops any that stands twice, and says so.
void put_in_order(std::vector<Entry>& entries, Recording& recording) {
  const auto warn = [&](const std::string& message) {
    recording.warnings.push_back(fmt::format("{}: {}", recording.list.string(), message));
  };
  const auto late = std::ranges::is_sorted_until(entries, {}, &Entry::timestamp);
  if (late != entries.end()) {
    warn(fmt::format("the timestamps are out of order, first at {}; frames are taken in time order",
                     late->timestamp));
    std::ranges::stable_sort(entries, {}, &Entry::timestamp);
  }
  const auto repeats = std::unique(entries.begin(), entries.end(), [](auto& a, auto& b) {
    return a.timestamp == b.timestamp && a.path == b.path;
  });
  if (repeats != entries.end()) {
    warn(fmt::format("skipping {} of {} rows, which repeat others", entries.end() - repeats,
                     entries.size()));
    entries.erase(repeats, entries.end());
  }
  const auto twin = std::ranges::adjacent_find(entries, {}, &Entry::timestamp);
  if (twin != entries.end()) {
    warn(fmt::format("frames share a timestamp, first {}; check that no digits were lost",
                     twin->timestamp));
  }
}

/// None if there is no list.
Recording::Frames read_color_list(const std::filesystem::path& folder) {
  const std::filesystem::path list = folder / "rgb.txt";
  Recording::Frames color;
  if (!is_file(list)) {
    return color;
  }
  for_each_row(list, [&](const TextRow& row) { color.push_back(read_frame(list, row, 0)); });
  if (color.empty()) {
    throw file_error(list, "{}", kEmptyList);
  }
  settle_timestamps(color);
  return color;
}

Paths find_listed_color(const std::filesystem::path& folder, const Recording::Frames& depth) {
  const Recording::Frames color = read_color_list(folder);
  return pair_by_time(depth, color.empty() ? number_frames(list_color_folder(folder)) : color);
}

}  // namespace

std::optional<Recording> read_frame_lists(const std::filesystem::path& folder) {
  Recording recording{.list = first_file(folder, {"depth.txt", "associations.txt"})};
  const std::filesystem::path& list = recording.list;
  if (list.empty()) {
    return std::nullopt;
  }
  const bool has_pairs = list.filename() != "depth.txt";
  std::vector<Entry> entries;
  for_each_row(list, [&](const TextRow& row) {
    entries.push_back(has_pairs ? read_association(list, row) : Entry{read_frame(list, row, 0)});
  });
  if (entries.empty()) {
    throw file_error(list, "{}", kEmptyList);
  }
  put_in_order(entries, recording);
  Paths color;
  Recording::Frames timed_color;
  for (const Entry& entry : entries) {
    recording.frames.push_back(static_cast<const FrameFile&>(entry));
    color.push_back(entry.color.path);
    timed_color.push_back(entry.color);
  }
  settle_timestamps(recording.frames);
  if (has_pairs) settle_timestamps(timed_color);
  recording.time_color = [folder, has_pairs, timed_color = std::move(timed_color)] {
    return has_pairs ? timed_color : read_color_list(folder);
  };
  recording.find_color = [folder, has_pairs, color = std::move(color)](const auto& frames) {
    return has_pairs ? color : find_listed_color(folder, frames);
  };
  return recording;
}

}  // namespace saccade::detail
