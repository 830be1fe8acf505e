// A ROS bag, in one file or in several: its topics, and any of their messages on demand.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/bags/chunked_file.hpp"
#include "io/text/folder_listing.hpp"

namespace saccade::detail {

/// Whether it is a file that starts as a bag does, or is named as one.
bool is_bag_file(const std::filesystem::path& path);
/// The files in a folder that are named as a bag's.
Paths list_bag_files(const std::filesystem::path& folder);

/// It holds 24 bytes for each message, and a bounded cache. Many threads may read at once.
class Bag {
 public:
  /// `path` is a file, or the folder of a bag's files.
  explicit Bag(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// "mcap", "ros1-bag" or "ros2-db3".
  [[nodiscard]] std::string_view container() const { return container_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Those that have messages, which are in the order of their log times.
  [[nodiscard]] const std::vector<Topic>& topics() const { return topics_; }
  /// Null if there is none. The first slash may be left out.
  [[nodiscard]] const Topic* find(std::string_view name) const;

  /// A topic's message, or at least its first `most` bytes.
  [[nodiscard]] Bytes read(const Topic& topic, std::size_t index,
                           std::size_t most = kWholeMessage) const;

 private:
  void add_file(const std::filesystem::path& path, const std::filesystem::path& name);
  void compare_with_metadata(const Paths& files);

  std::filesystem::path path_;
  std::string_view container_;
  std::vector<std::string> warnings_;
  std::vector<Topic> topics_;
  ChunkCache cache_;
  std::vector<std::unique_ptr<BagFile>> files_;
};

}  // namespace saccade::detail
