#include "io/bags/bag.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "io/text/document.hpp"
#include "io/text/text_table.hpp"
#include "platform/outputs.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kMcapMark = "\x89MCAP";
constexpr std::string_view kRos1Mark = "#ROSBAG V";
constexpr std::string_view kSqliteMark = "SQLite format 3";

std::string start_of(const RandomAccessFile& file) {
  std::string start(std::min<std::uint64_t>(kSqliteMark.size(), file.size()), '\0');
  file.read(0, start);
  return start;
}

bool is_named_as_bag(const std::filesystem::path& path) {
  return std::ranges::any_of(
      std::array{".mcap", ".db3", ".bag", ".bag.active", ".mcap.zstd", ".db3.zstd"},
      [&](const char* suffix) { return ends_with_in_any_case(path.native(), suffix); });
}

/// A recorder numbers the parts of a split bag as NAME_0, NAME_1 and so on. ROS 1's also puts the
/// time of each part's start before that.
std::pair<std::string, std::optional<double>> split_part_name(const std::filesystem::path& file) {
  constexpr std::size_t kTimeLength = 19;
  std::string name = file.filename();
  const std::size_t mark = name.rfind('_');
  if (mark == std::string::npos) return {name, std::nullopt};
  const std::optional<double> number =
      parse_number(name.substr(mark + 1, name.find('.', mark) - mark - 1));
  name.resize(mark);
  if (mark >= kTimeLength &&
      name.find_first_not_of("0123456789-", mark - kTimeLength) == std::string::npos)
    name.resize(mark - kTimeLength);
  return {name, number};
}

/// Separate recordings do not join up, so the user has to choose one.
Paths parts_in(const std::filesystem::path& folder) {
  Paths files = list_bag_files(folder);
  // Playing a compressed bag leaves its unpacked files beside it.
  std::erase_if(files, [](std::filesystem::path file) {
    return file.extension() == ".zstd" && is_file(file.replace_extension());
  });
  for (std::size_t index = 1; index < files.size(); ++index) {
    const auto [name, number] = split_part_name(files[index]);
    const auto [first_name, last_number] = split_part_name(files[index - 1]);
    if (!is_file(folder / "metadata.yaml") &&
        (name != first_name || !number || !last_number || *number != *last_number + 1)) {
      throw file_error(folder, "there are separate bags here; give one, such as {}",
                       files[0].string());
    }
  }
  return files;
}

std::string_view without_slash(std::string_view name) {
  return name.substr(name.starts_with('/') ? 1 : 0);
}

}  // namespace

bool is_bag_file(const std::filesystem::path& path) {
  if (!is_file(path)) return false;
  const std::string start = start_of(RandomAccessFile(path, path));
  return start.starts_with(kMcapMark) || start.starts_with(kRos1Mark) || start == kSqliteMark ||
         is_named_as_bag(path);
}

Paths list_bag_files(const std::filesystem::path& folder) {
  Paths files = list_folder(folder, "");
  std::erase_if(files, [](const auto& file) { return !is_named_as_bag(file) || !is_file(file); });
  return files;
}

Bag::Bag(std::filesystem::path path) : path_(std::move(path)) {
  const Paths files = is_folder(path_) ? parts_in(path_) : Paths{path_};
  for (const std::filesystem::path& file : files) {
    const RandomAccessFile opened(file, file);
    if (!starts_as_zstd(start_of(opened))) {
      add_file(file, file);
      continue;
    }
    // The copy has no name once it is open, so not even a kill leaves it behind.
    const TemporaryFolder folder;
    unpack_file(opened, folder.path() / "bag");
    add_file(folder.path() / "bag", file);
  }
  for (Topic& topic : topics_)
    std::ranges::stable_sort(topic.messages, {}, &MessagePlace::log_time);
  std::ranges::sort(topics_, {}, &Topic::name);
  compare_with_metadata(files);
}

const Topic* Bag::find(std::string_view name) const {
  const auto found = std::ranges::find(
      topics_, without_slash(name), [](const Topic& topic) { return without_slash(topic.name); });
  return found == topics_.end() ? nullptr : &*found;
}

Bytes Bag::read(const Topic& topic, std::size_t index, std::size_t most) const {
  const MessagePlace& place = topic.messages[index];
  Bytes bytes = files_[place.file]->read(place, most);
  if (topic.serialization != Serialization::cdr || !starts_as_zstd(bytes.view)) return bytes;
  // ROS 2 can compress each message on its own.
  if (bytes.view.size() == most) bytes = files_[place.file]->read(place, kWholeMessage);
  return unpack(path_, Compression::zstd, bytes.view, std::nullopt);
}

void Bag::add_file(const std::filesystem::path& path, const std::filesystem::path& name) {
  const std::string start = start_of(RandomAccessFile(path, name));
  if (start.starts_with(kMcapMark)) {
    container_ = "mcap";
    files_.push_back(open_mcap(path, name, cache_));
  } else if (start.starts_with(kRos1Mark)) {
    container_ = "ros1-bag";
    files_.push_back(open_ros1_bag(path, name, cache_));
  } else if (start == kSqliteMark) {
    container_ = "ros2-db3";
    files_.push_back(open_db3(path, name));
  } else if (start.empty() && !files_.empty()) {
    warnings_.push_back(fmt::format("{}: the file is empty", name.string()));
    return;
  } else {
    throw file_error(name, "{}",
                     start.empty() ? "the file is empty"
                                   : "this is not an MCAP file, a ROS 1 bag or a ROS 2 .db3");
  }
  BagIndex index = files_.back()->index();
  if (index.is_cut_off) {
    warnings_.push_back(fmt::format("{}: the bag was cut off; the messages that are whole are read",
                                    name.string()));
  }
  for (auto& [id, topic] : index.topics) {
    if (topic.messages.empty()) continue;
    if (const std::size_t middle = topic.type.find("/msg/"); middle != std::string::npos)
      topic.type.erase(middle, 4);
    for (MessagePlace& place : topic.messages) place.file = files_.size() - 1;
    // Each publisher, and each file, has an entry of its own for one topic.
    const auto same = std::ranges::find_if(topics_, [&own = topic](const Topic& other) {
      return other.name == own.name && other.type == own.type &&
             other.serialization == own.serialization;
    });
    if (same == topics_.end()) {
      topics_.push_back(std::move(topic));
    } else {
      same->messages.insert(same->messages.end(), topic.messages.begin(), topic.messages.end());
    }
  }
}

void Bag::compare_with_metadata(const Paths& files) {
  const std::filesystem::path metadata = files.front().parent_path() / "metadata.yaml";
  if (!is_file(metadata)) return;
  const auto bare = [](const std::filesystem::path& file) {
    return (file.extension() == ".zstd" ? file.stem() : file.filename()).string();
  };
  try {
    for (const DocumentEntry& entry : read_yaml(metadata)) {
      if (entry.key != "relative_file_paths") continue;
      std::vector<std::string> others = entry.values;
      const std::size_t found = std::erase_if(others, [&](const std::string& listed) {
        return std::ranges::count(files, bare(listed), bare) > 0;
      });
      if (found == 0 || others.empty()) continue;
      warnings_.push_back(fmt::format(
          "{}: the bag also has {}, which {}", metadata.string(), fmt::join(others, " and "),
          is_folder(path_) ? "is missing" : "is read only with its folder"));
    }
  } catch (const Error& error) {
    warnings_.push_back(fmt::format("the bag's list of its files is not used: {}", error.what()));
  }
}

}  // namespace saccade::detail
