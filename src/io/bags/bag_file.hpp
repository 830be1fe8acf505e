// One file of a bag, in any of the three containers: where its messages lie, and how to get one.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/bags/bytes.hpp"

namespace saccade::detail {

struct MessagePlace {
  std::int64_t log_time = 0;  ///< It is when the recorder got the message, in nanoseconds.
  std::uint64_t offset = 0;   ///< It is within the chunk, or is SQLite's row.
  std::uint32_t chunk = 0;
  std::uint32_t file = 0;  ///< It is the file's place in a split bag.
};

enum class Serialization { cdr, ros1, other };

struct Topic {
  std::string name;
  std::string type;  ///< It is spelt as ROS 1 does, such as "sensor_msgs/Image".
  Serialization serialization = Serialization::other;
  std::vector<MessagePlace> messages;
};

struct BagIndex {
  std::map<std::int64_t, Topic> topics;  ///< The keys are the container's own numbers.
  bool is_cut_off = false;
};

inline constexpr std::size_t kWholeMessage = std::numeric_limits<std::size_t>::max();

/// Many threads may read at once.
class BagFile {
 public:
  virtual ~BagFile() = default;

  /// Call it once, before any read(). It unpacks only the chunks that the file has no index for.
  virtual BagIndex index() = 0;
  /// The message, or at least its first `most` bytes.
  [[nodiscard]] virtual Bytes read(const MessagePlace& place, std::size_t most) const = 0;
};

class ChunkCache;

/// Each reads the file at `path`, which errors call `name`.
std::unique_ptr<BagFile> open_mcap(const std::filesystem::path& path,
                                   const std::filesystem::path& name, ChunkCache& cache);
std::unique_ptr<BagFile> open_ros1_bag(const std::filesystem::path& path,
                                       const std::filesystem::path& name, ChunkCache& cache);
std::unique_ptr<BagFile> open_db3(const std::filesystem::path& path,
                                  const std::filesystem::path& name);

}  // namespace saccade::detail
