// ROS 1's bags, in which RealSense and Orbbec record too. A record is a header of named fields, and
// data. The file is walked from its start, so one that was cut off needs no other treatment.
#include <algorithm>

#include "io/bags/chunked_file.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kMagic = "#ROSBAG V2.0\n";
constexpr std::uint64_t kLengthBytes = 4;
// A header has a few short fields.
constexpr std::uint32_t kMostHeaderBytes = 65536;

enum BagCode : std::uint8_t {
  kInvalidCode = 0,
  kBagMessage = 2,
  kIndex = 4,
  kBagChunk = 5,
  kChunkInfo = 6,
  kConnection = 7,
};

struct Record {
  std::uint8_t code = kInvalidCode;
  std::uint64_t start = 0;
  Bytes header;
  std::uint64_t data = 0;  ///< It is the data's offset.
  std::uint32_t length = 0;

  [[nodiscard]] std::uint64_t end() const { return data + length; }
  [[nodiscard]] bool fits(std::uint64_t size) const {
    return code != kInvalidCode && end() <= size;
  }
};

std::int64_t read_time(ByteReader& fields) {
  const std::int64_t seconds = fields.read<std::uint32_t>();
  return seconds * 1'000'000'000 + fields.read<std::uint32_t>();
}

class Ros1Bag final : public ChunkedFile {
 public:
  Ros1Bag(const std::filesystem::path& path, const std::filesystem::path& name, ChunkCache& cache)
      : ChunkedFile(path, name, cache) {}

  BagIndex index() override {
    if (const Bytes magic = from_file(0, kMagic.size()); magic.view != kMagic)
      throw file_error(name(), "it is cut short, or its version is not 2.0; try `rosbag fix`");
    const Record header = record_at(kWholeFile, kMagic.size());
    if (!header.fits(file_size())) throw file_error(name(), "it ends within its header");
    if (has_field(header, "encryptor") &&
        !field(header, "encryptor").rest().ends_with("NoEncryptor"))
      throw file_error(name(), "it is encrypted; try `rosbag decrypt`");
    // The recorder writes where the chunks end only as it closes the bag.
    const auto summary = field(header, "index_pos").read<std::uint64_t>();
    index_.is_cut_off = summary == 0 || summary > file_size();
    if (!index_.is_cut_off) read_summary(summary);
    walk(header.end(), index_.is_cut_off ? file_size() : summary);
    find_definitions(
        index_, [](const Topic& topic) { return topic.serialization == Serialization::ros1; },
        [&](std::uint32_t chunk) { scan_chunk(chunk, false); });
    return std::move(index_);
  }

  [[nodiscard]] Bytes read(const MessagePlace& place, std::size_t most) const override {
    const Record record = record_at(place.chunk, place.offset);
    if (record.code != kBagMessage || !record.fits(chunk_size(place.chunk)))
      refuse_length(chunks()[place.chunk].offset);
    return from_chunk(place.chunk, record.data, std::min<std::size_t>(record.length, most));
  }

 private:
  /// It is invalid if the bytes end before its data starts.
  [[nodiscard]] Record record_at(std::uint32_t chunk, std::uint64_t offset) const {
    const Bytes start = from_chunk(chunk, offset, kLengthBytes);
    if (start.view.size() < kLengthBytes) return {.start = offset};
    const auto size = ByteReader(start.view, name(), "a record").read<std::uint32_t>();
    if (size == 0 || size > kMostHeaderBytes) return {.start = offset};
    const Bytes bytes = from_chunk(chunk, offset + kLengthBytes, size + kLengthBytes);
    if (bytes.view.size() < size + kLengthBytes) return {.start = offset};
    ByteReader fields(bytes.view, name(), "a record");
    Record record{.start = offset,
                  .header = {bytes.owner, fields.take(size)},
                  .data = offset + size + 2 * kLengthBytes,
                  .length = fields.read<std::uint32_t>()};
    record.code = field(record, "op").read<std::uint8_t>();
    return record;
  }

  /// Fields are each a length and NAME=VALUE.
  [[nodiscard]] std::optional<std::string_view> find_field(std::string_view header,
                                                           std::string_view wanted) const {
    for (ByteReader fields(header, name(), "a record"); !fields.rest().empty();) {
      const std::string_view each = fields.counted();
      if (each.starts_with(wanted) && each.substr(wanted.size()).starts_with('='))
        return each.substr(wanted.size() + 1);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_field(const Record& record, std::string_view wanted) const {
    return find_field(record.header.view, wanted).has_value();
  }

  [[nodiscard]] ByteReader field(const Record& record, std::string_view wanted) const {
    const auto value = find_field(record.header.view, wanted);
    if (!value) throw file_error(name(), "it is damaged: a record has no field '{}'", wanted);
    return {*value, name(), "a record"};
  }

  Topic& topic_of(const Record& record) {
    return index_.topics[field(record, "conn").read<std::uint32_t>()];
  }

  void read_summary(std::uint64_t start) {
    for (Record record = record_at(kWholeFile, start); record.fits(file_size());
         record = record_at(kWholeFile, record.end())) {
      if (record.code == kConnection) define_topic(kWholeFile, record);
      if (record.code == kChunkInfo)
        prefetch_around(field(record, "chunk_pos").read<std::uint64_t>());
    }
  }

  void walk(std::uint64_t offset, std::uint64_t end) {
    while (offset < end) {
      const Record record = record_at(kWholeFile, offset);
      if (!record.fits(end) && !index_.is_cut_off) refuse_length(offset);
      if (record.code == kInvalidCode) return;
      offset = record.code == kBagChunk ? add_chunk_and_index(record, end) : record.end();
    }
  }

  /// Returns the offset that follows them.
  std::uint64_t add_chunk_and_index(const Record& record, std::uint64_t end) {
    // The lengths of the chunk that a recorder was killed in are still 0.
    const bool is_open = index_.is_cut_off && record.length == 0;
    Chunk chunk{.offset = record.data,
                .packed_size = record.length,
                .compression = compression_named(name(), field(record, "compression").rest()),
                .is_cut = is_open || !record.fits(end)};
    if (!is_open) chunk.size = field(record, "size").read<std::uint32_t>();
    if (chunk.is_cut) chunk.packed_size = end - chunk.offset;
    const std::uint32_t number = add_chunk(chunk);

    std::vector<Record> indexes;
    Record next = record_at(kWholeFile, chunk.offset + chunk.packed_size);
    for (; next.code == kIndex && next.fits(end); next = record_at(kWholeFile, next.end()))
      indexes.push_back(next);
    // Where the file ends among the indexes, a connection's may be missing.
    const bool is_last = next.code == kInvalidCode || next.code == kIndex;
    if (indexes.empty() || (index_.is_cut_off && is_last)) {
      scan_chunk(number, true);
    } else {
      for (const Record& each : indexes) add_indexed_messages(number, each);
    }
    return next.start;
  }

  void add_indexed_messages(std::uint32_t chunk, const Record& record) {
    Topic& topic = topic_of(record);
    const Bytes bytes = from_file(record.data, record.length);
    for (ByteReader entries(bytes.view, name(), "an index"); !entries.rest().empty();)
      topic.messages.push_back({read_time(entries), entries.read<std::uint32_t>(), chunk});
  }

  void scan_chunk(std::uint32_t chunk, bool with_messages) {
    const std::uint64_t size = chunk_size(chunk);
    for (std::uint64_t offset = 0; offset < size;) {
      const Record record = record_at(chunk, offset);
      if (!record.fits(size)) {
        if (chunks()[chunk].is_cut) return;
        refuse_length(chunks()[chunk].offset);
      }
      if (record.code == kConnection) define_topic(chunk, record);
      if (record.code == kBagMessage && with_messages) {
        ByteReader time = field(record, "time");
        topic_of(record).messages.push_back({read_time(time), offset, chunk});
      }
      offset = record.end();
    }
  }

  void define_topic(std::uint32_t chunk, const Record& record) {
    Topic& topic = topic_of(record);
    topic.name = field(record, "topic").rest();
    topic.type =
        find_field(from_chunk(chunk, record.data, record.length).view, "type").value_or("");
    topic.serialization = Serialization::ros1;
  }

  BagIndex index_;  // It serves while the file is indexed.
};

}  // namespace

std::unique_ptr<BagFile> open_ros1_bag(const std::filesystem::path& path,
                                       const std::filesystem::path& name, ChunkCache& cache) {
  return std::make_unique<Ros1Bag>(path, name, cache);
}

}  // namespace saccade::detail
