#include "io/bags/chunked_file.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "core/limits.hpp"

namespace saccade::detail {

Bytes ChunkCache::get(const Chunk& chunk, const std::function<Bytes()>& unpack) {
  // This holds the VGA frames that sixteen threads work on, and those that they pair by.
  constexpr std::uint64_t kMaxBytes = std::uint64_t{64} << 20U;
  constexpr std::size_t kMinChunks = 2;
  constexpr std::size_t kMaxChunks = 256;
  std::shared_ptr<Entry> entry;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, &chunk, &Entry::chunk);
    if (found == entries_.end()) {
      entries_.emplace_front(std::make_shared<Entry>())->chunk = &chunk;
    } else {
      entries_.splice(entries_.begin(), entries_, found);
    }
    entry = entries_.front();
    std::uint64_t bytes = 0;
    std::size_t count = 0;
    entries_.remove_if([&](const std::shared_ptr<Entry>& each) {
      bytes += std::min<std::uint64_t>(each->chunk->size.value_or(0), kMaxBagRecordBytes);
      ++count;
      return count > kMaxChunks || (bytes > kMaxBytes && count > kMinChunks);
    });
  }
  const std::lock_guard lock(entry->mutex);
  if (!entry->bytes.owner) entry->bytes = unpack();
  return entry->bytes;
}

Bytes ChunkedFile::from_file(std::uint64_t offset, std::uint64_t most) const {
  constexpr std::uint64_t kLeastImageBytes = 65536;
  constexpr std::uint64_t kImagesAhead = 8;
  const std::uint64_t size = std::min(most, file_size() - std::min(offset, file_size()));
  return make_bytes(name(), size, [&](std::span<char> bytes) {
    // Several threads read in turn, which the system's own read-ahead does not follow.
    if (size >= kLeastImageBytes) {
      for (const std::uint64_t ahead : {kImagesAhead, kImagesAhead + 1})
        file_.prefetch(offset + ahead * size, size);
    }
    file_.read(offset, bytes);
  });
}

Bytes ChunkedFile::from_chunk(std::uint32_t chunk, std::uint64_t offset, std::uint64_t most) const {
  const Chunk& own = chunks_[chunk];
  if (own.compression == Compression::none) {
    offset = std::min(offset, own.packed_size);
    return from_file(own.offset + offset, std::min(most, own.packed_size - offset));
  }
  const Bytes whole = unpacked(own);
  return {whole.owner, whole.view.substr(std::min<std::uint64_t>(offset, whole.view.size()), most)};
}

std::uint64_t ChunkedFile::chunk_size(std::uint32_t chunk) const {
  const Chunk& own = chunks_[chunk];
  return own.compression == Compression::none ? own.packed_size : unpacked(own).view.size();
}

void ChunkedFile::prefetch_around(std::uint64_t chunk_start) const {
  constexpr std::uint64_t kReach = 2048;
  if (chunk_start > kReach && chunk_start < file_size())
    file_.prefetch(chunk_start - kReach, 2 * kReach);
}

std::uint32_t ChunkedFile::add_chunk(const Chunk& chunk) {
  if (chunk.compression != Compression::none) check_record_size(name(), chunk.size.value_or(0));
  chunks_.push_back(chunk);
  return chunks_.size() - 1;
}

void ChunkedFile::refuse_length(std::uint64_t offset) const {
  throw file_error(name(), "it is damaged: a record near byte {} has a false length", offset);
}

void ChunkedFile::find_definitions(const BagIndex& index,
                                   const std::function<bool(const Topic&)>& is_defined,
                                   const std::function<void(std::uint32_t)>& scan) const {
  std::vector<bool> was_scanned(chunks_.size());
  for (const auto& entry : index.topics) {
    const Topic& topic = entry.second;
    if (topic.messages.empty() || is_defined(topic)) continue;
    const auto try_chunk = [&](std::uint32_t chunk) {
      if (chunk == kWholeFile || is_defined(topic) || was_scanned[chunk]) return;
      was_scanned[chunk] = true;
      scan(chunk);
    };
    const std::uint32_t first = topic.messages.front().chunk;
    try_chunk(first);
    for (std::uint32_t chunk = 0; chunk < first; ++chunk) try_chunk(chunk);
    if (!is_defined(topic)) throw file_error(name(), "it is damaged: some messages have no topic");
  }
}

Bytes ChunkedFile::unpacked(const Chunk& chunk) const {
  return cache_.get(chunk, [&] {
    Bytes bytes = unpack(name(), chunk.compression, from_file(chunk.offset, chunk.packed_size).view,
                         chunk.size, chunk.is_cut);
    if (chunk.checksum != 0 && !chunk.is_cut &&
        libdeflate_crc32(0, bytes.view.data(), bytes.view.size()) != chunk.checksum) {
      throw file_error(name(), "it is damaged: the chunk at byte {} fails its CRC", chunk.offset);
    }
    return bytes;
  });
}

}  // namespace saccade::detail
