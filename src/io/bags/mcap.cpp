// MCAP, in which ROS 2 records by default. A record is a code, a length and a body. The file is
// walked from its start, over the chunks, so one that was cut off needs no other treatment.
#include <algorithm>
#include <array>

#include "io/bags/chunked_file.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kMcapMagic = "\x89MCAP0\r\n";
constexpr std::uint64_t kRecordHeaderBytes = 9;
// A message's channel, sequence number, log time and publish time come before its payload.
constexpr std::uint64_t kMessageHeaderBytes = 22;
constexpr std::uint64_t kFooterBytes = kRecordHeaderBytes + 20;
// The fields that are read of any record but a message or an index are far shorter.
constexpr std::uint64_t kMostFieldBytes = 4096;

enum Code : std::uint8_t {
  kInvalid = 0,
  kFooter = 2,
  kSchema = 3,
  kChannel = 4,
  kMessage = 5,
  kChunk = 6,
  kMessageIndex = 7,
  kChunkIndex = 8,
};

struct McapRecord {
  std::uint8_t code = kInvalid;
  std::uint64_t start = 0;
  std::uint64_t length = 0;  ///< It is the body's.

  [[nodiscard]] std::uint64_t body() const { return start + kRecordHeaderBytes; }
  [[nodiscard]] std::uint64_t end() const { return body() + length; }
  [[nodiscard]] bool fits(std::uint64_t size) const {
    return code != kInvalid && length <= size - body();
  }
};

class McapFile final : public ChunkedFile {
 public:
  McapFile(const std::filesystem::path& path, const std::filesystem::path& name, ChunkCache& cache)
      : ChunkedFile(path, name, cache) {}

  BagIndex index() override {
    index_.is_cut_off =
        file_size() < 2 * kMcapMagic.size() + kFooterBytes ||
        from_file(file_size() - kMcapMagic.size(), kMcapMagic.size()).view != kMcapMagic;
    if (!index_.is_cut_off) prefetch_by_summary();
    walk();
    find_definitions(
        index_,
        [&](const Topic& topic) {
          const auto schema = schema_of_.find(&topic);
          return schema != schema_of_.end() &&
                 (schema->second == 0 || types_.contains(schema->second));
        },
        [&](std::uint32_t chunk) { scan_chunk(chunk, false); });
    for (auto& [id, topic] : index_.topics) topic.type = types_[schema_of_[&topic]];
    return std::move(index_);
  }

  [[nodiscard]] Bytes read(const MessagePlace& place, std::size_t most) const override {
    const McapRecord record = record_at(place.chunk, place.offset);
    if (record.code != kMessage || record.length < kMessageHeaderBytes ||
        !record.fits(chunk_size(place.chunk))) {
      refuse_length(chunks()[place.chunk].offset);
    }
    return from_chunk(place.chunk, record.body() + kMessageHeaderBytes,
                      std::min<std::uint64_t>(record.length - kMessageHeaderBytes, most));
  }

 private:
  [[nodiscard]] McapRecord record_at(std::uint32_t chunk, std::uint64_t offset) const {
    const Bytes bytes = from_chunk(chunk, offset, kRecordHeaderBytes);
    if (bytes.view.size() < kRecordHeaderBytes) return {};
    ByteReader fields = reader(bytes);
    return {fields.read<std::uint8_t>(), offset, fields.read<std::uint64_t>()};
  }

  [[nodiscard]] Bytes fields_of(std::uint32_t chunk, const McapRecord& record) const {
    return from_chunk(chunk, record.body(), std::min(record.length, kMostFieldBytes));
  }

  [[nodiscard]] ByteReader reader(const Bytes& bytes) const {
    return {bytes.view, name(), "a record"};
  }

  void prefetch_by_summary() const {
    const std::uint64_t footer = file_size() - kMcapMagic.size() - kFooterBytes;
    const auto start = reader(from_file(footer + kRecordHeaderBytes, 8)).read<std::uint64_t>();
    if (start == 0) return;
    for (McapRecord record = record_at(kWholeFile, start); record.fits(file_size());
         record = record_at(kWholeFile, record.end())) {
      // The chunk's offset follows its first and last times.
      if (record.code == kChunkIndex && record.length >= 24)
        prefetch_around(reader(from_file(record.body() + 16, 8)).read<std::uint64_t>());
    }
  }

  void walk() {
    for (McapRecord record = record_at(kWholeFile, kMcapMagic.size()); record.code != kFooter;) {
      if (!record.fits(file_size()) && !index_.is_cut_off) refuse_length(record.start);
      if (record.code == kChunk) {
        record = add_chunk_and_index(record);
      } else if (record.fits(file_size())) {
        take(kWholeFile, record, true);
        record = record_at(kWholeFile, record.end());
      } else {
        return;
      }
    }
  }

  /// Returns the record that follows them.
  McapRecord add_chunk_and_index(const McapRecord& record) {
    constexpr std::uint64_t kLongestHeader = 64;
    const bool is_cut = !record.fits(file_size());
    // Reading further would leave the pages that were prefetched.
    const Bytes bytes = from_file(record.body(), std::min(record.length, 4 * kLongestHeader));
    if (is_cut && bytes.view.size() < kLongestHeader) return {};
    ByteReader fields = reader(bytes);
    fields.take(2 * sizeof(std::uint64_t));
    Chunk chunk{.size = fields.read<std::uint64_t>(), .is_cut = is_cut};
    chunk.checksum = fields.read<std::uint32_t>();
    chunk.compression = compression_named(name(), fields.counted());
    chunk.packed_size = fields.read<std::uint64_t>();
    chunk.offset = record.body() + bytes.view.size() - fields.rest().size();
    if (is_cut) chunk.packed_size = std::min(chunk.packed_size, file_size() - chunk.offset);
    if (!is_cut && chunk.packed_size > record.end() - chunk.offset) refuse_length(record.start);
    const std::uint32_t number = add_chunk(chunk);

    std::vector<McapRecord> indexes;
    McapRecord next = is_cut ? McapRecord{} : record_at(kWholeFile, record.end());
    for (; next.code == kMessageIndex && next.fits(file_size());
         next = record_at(kWholeFile, next.end())) {
      indexes.push_back(next);
    }
    // Only a record of another kind shows that no channel's index is missing.
    if (indexes.empty() || next.code == kInvalid || next.code == kMessageIndex) {
      scan_chunk(number, true);
    } else {
      for (const McapRecord& each : indexes) add_indexed_messages(number, each);
    }
    return next;
  }

  void add_indexed_messages(std::uint32_t chunk, const McapRecord& record) {
    const Bytes bytes = from_file(record.body(), record.length);
    ByteReader fields = reader(bytes);
    Topic& topic = index_.topics[fields.read<std::uint16_t>()];
    for (ByteReader entries(fields.counted(), name(), "an index"); !entries.rest().empty();) {
      topic.messages.push_back(
          {entries.read<std::int64_t>(), entries.read<std::uint64_t>(), chunk});
    }
  }

  void scan_chunk(std::uint32_t chunk, bool with_messages) {
    const std::uint64_t size = chunk_size(chunk);
    for (std::uint64_t offset = 0; offset < size;) {
      const McapRecord record = record_at(chunk, offset);
      if (!record.fits(size)) {
        if (chunks()[chunk].is_cut) return;
        refuse_length(chunks()[chunk].offset);
      }
      take(chunk, record, with_messages);
      offset = record.end();
    }
  }

  void take(std::uint32_t chunk, const McapRecord& record, bool with_messages) {
    if (record.code != kSchema && record.code != kChannel &&
        !(record.code == kMessage && with_messages)) {
      return;
    }
    const Bytes bytes = fields_of(chunk, record);
    ByteReader fields = reader(bytes);
    const auto id = fields.read<std::uint16_t>();
    if (record.code == kSchema) {
      types_[id] = fields.counted();
      return;
    }
    Topic& topic = index_.topics[id];
    if (record.code == kMessage) {
      fields.take(sizeof(std::uint32_t));
      topic.messages.push_back({fields.read<std::int64_t>(), record.start, chunk});
      return;
    }
    schema_of_[&topic] = fields.read<std::uint16_t>();
    topic.name = fields.counted();
    const std::string_view encoding = fields.counted();
    if (encoding == "cdr") topic.serialization = Serialization::cdr;
    if (encoding == "ros1") topic.serialization = Serialization::ros1;
  }

  // These serve while the file is indexed.
  BagIndex index_;
  std::map<std::uint16_t, std::string> types_;
  std::map<const Topic*, std::uint16_t> schema_of_;
};

}  // namespace

std::unique_ptr<BagFile> open_mcap(const std::filesystem::path& path,
                                   const std::filesystem::path& name, ChunkCache& cache) {
  return std::make_unique<McapFile>(path, name, cache);
}

}  // namespace saccade::detail
