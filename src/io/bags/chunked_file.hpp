// What MCAP and ROS 1's bags share: records in chunks, which may be compressed.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "io/bags/bag_file.hpp"
#include "io/bags/compression.hpp"

namespace saccade::detail {

struct Chunk {
  std::uint64_t offset = 0;  ///< It is where its packed records start in the file.
  std::uint64_t packed_size = 0;
  std::optional<std::uint64_t> size;  ///< A recorder that was killed has not written it.
  Compression compression = Compression::none;
  std::uint32_t checksum = 0;  ///< It is the records' CRC-32, or 0.
  bool is_cut = false;         ///< The file ends within it.
};

/// Keeps the chunks that were last unpacked, for all of a bag's files and threads.
class ChunkCache {
 public:
  /// Threads that want one chunk at once unpack it once.
  Bytes get(const Chunk& chunk, const std::function<Bytes()>& unpack);

 private:
  struct Entry {
    const Chunk* chunk = nullptr;
    std::mutex mutex;
    Bytes bytes;
  };

  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;  // The most recently used comes first.
};

class ChunkedFile : public BagFile {
 protected:
  /// Records also lie outside any chunk, so the file counts as one.
  static constexpr std::uint32_t kWholeFile = 0;

  ChunkedFile(const std::filesystem::path& path, const std::filesystem::path& name,
              ChunkCache& cache)
      : file_(path, name), cache_(cache) {
    add_chunk({.packed_size = file_size()});
  }

  [[nodiscard]] const std::filesystem::path& name() const { return file_.name(); }
  [[nodiscard]] std::uint64_t file_size() const { return file_.size(); }

  /// These two give fewer bytes where the file or the chunk ends sooner.
  [[nodiscard]] Bytes from_file(std::uint64_t offset, std::uint64_t most) const;
  [[nodiscard]] Bytes from_chunk(std::uint32_t chunk, std::uint64_t offset,
                                 std::uint64_t most) const;
  /// The length of a chunk's records.
  [[nodiscard]] std::uint64_t chunk_size(std::uint32_t chunk) const;

  /// Starts to read the index that ends where a chunk starts, and that chunk's header. From a cold
  /// disk, one seek after another would take seconds.
  void prefetch_around(std::uint64_t chunk_start) const;

  /// Returns its number.
  std::uint32_t add_chunk(const Chunk& chunk);
  [[nodiscard]] const std::deque<Chunk>& chunks() const { return chunks_; }

  /// Throws BadFile for a length that reaches past the end of a file or a chunk that is whole.
  [[noreturn]] void refuse_length(std::uint64_t offset) const;

  /// Calls `scan` on chunks until `is_defined` holds for each topic that has messages. A topic is
  /// defined before its first message: in that chunk, or in the file's first, or else in between.
  void find_definitions(const BagIndex& index, const std::function<bool(const Topic&)>& is_defined,
                        const std::function<void(std::uint32_t chunk)>& scan) const;

 private:
  [[nodiscard]] Bytes unpacked(const Chunk& chunk) const;

  RandomAccessFile file_;
  ChunkCache& cache_;
  std::deque<Chunk> chunks_;  // The cache knows them by their addresses.
};

}  // namespace saccade::detail
