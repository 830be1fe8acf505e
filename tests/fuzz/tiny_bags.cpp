#include "fuzz/tiny_bags.hpp"

#include <bzlib.h>
#include <fmt/ranges.h>
#include <lz4frame.h>
#include <sqlite3.h>
#include <zstd.h>

#include <cstdint>
#include <vector>

namespace saccade::test {
namespace {

using namespace std::string_literals;

template <class Number>
std::string bytes(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string u16(std::uint16_t value) { return bytes(value); }
std::string u32(std::uint32_t value) { return bytes(value); }
std::string u64(std::uint64_t value) { return bytes(value); }

std::string counted(const std::string& text) { return u32(text.size()) + text; }

/// A message, which starts with a header unless it is tf's.
struct Message {
  bool is_cdr;
  std::string body;

  Message& add(const std::string& number) {
    while (is_cdr && body.size() % number.size() != 0) body += '\0';
    body += number;
    return *this;
  }
  Message& data(const std::string& content) {
    add(u32(content.size())).body += content;
    return *this;
  }
  Message& text(const std::string& letters) { return data(is_cdr ? letters + '\0' : letters); }
  Message& doubles(std::initializer_list<double> values) {
    for (const double value : values) add(bytes(value));
    return *this;
  }
  Message& header(const std::string& frame) {
    if (!is_cdr) add(u32(0));
    return add(u32(1)).add(u32(2)).text(frame);
  }
  Message& image(const std::string& encoding, const std::string& pixels) {
    return add(u32(2))
        .add(u32(2))
        .text(encoding)
        .add("\0"s)
        .add(u32(pixels.size() / 2))
        .data(pixels);
  }
};

struct Entry {
  std::string topic;
  std::string type;
  std::vector<Message> messages;
};

std::string serialized(const Message& message) {
  return (message.is_cdr ? "\0\1\0\0"s : "") + message.body;
}

std::vector<Entry> entries(bool is_cdr) {
  const auto from = [&](const char* frame) { return Message{is_cdr}.header(frame); };
  const auto info = [&](const char* frame) {
    Message message = from(frame).add(u32(2)).add(u32(2)).text("plumb_bob").add(u32(1));
    message.doubles({0.1, 2, 0, 0.5, 0, 2, 0.5, 0, 0, 1});
    message.body += std::string(21 * sizeof(double) + 6 * sizeof(std::uint32_t) + 1, '\0');
    return message;
  };
  const auto transform = [&](const char* parent, const char* child) {
    return Message{is_cdr}.add(u32(1)).header(parent).text(child).doubles({1, 2, 3, 0, 0, 0, 1});
  };
  // One zero, and then three differences of 1.
  const std::string rvl = std::string(12, '\0') + u32(2) + u32(2) + u32(0x13222000);
  return {{"/depth/image/compressedDepth",
           "sensor_msgs/CompressedImage",
           {from("d").text("16UC1; compressedDepth rvl").data(rvl)}},
          {"/depth/image", "sensor_msgs/Image", {from("d").image("16UC1", "abcdefgh")}},
          {"/depth/camera_info", "sensor_msgs/CameraInfo", {info("d")}},
          {"/rgb/image",
           "sensor_msgs/Image",
           {from("c").image("yuv422", "abcdefgh"), from("c").image("bayer_rggb8", "abcd")}},
          {"/rgb/camera_info", "sensor_msgs/CameraInfo", {info("c")}},
          {"/tf_static", "tf2_msgs/TFMessage", {transform("d", "c")}},
          {"/tf", "tf2_msgs/TFMessage", {transform("odom", "d")}}};
}

std::string packed(const std::string& compression, std::string records) {
  std::string result(2 * records.size(), '\0');
  auto size = static_cast<unsigned>(result.size());
  if (compression == "zstd") {
    size = ZSTD_compress(result.data(), size, records.data(), records.size(), 1);
  } else if (compression == "lz4") {
    size = LZ4F_compressFrame(result.data(), size, records.data(), records.size(), nullptr);
  } else if (compression == "bz2") {
    BZ2_bzBuffToBuffCompress(result.data(), &size, records.data(), records.size(), 1, 0, 0);
  } else {
    return records;
  }
  return result.substr(0, size);
}

}  // namespace

std::string tiny_mcap(const std::string& compression) {
  const auto record = [](char code, const std::string& body) {
    return code + u64(body.size()) + body;
  };
  std::string records;
  std::string indexes;
  std::uint16_t id = 0;
  for (const auto& [topic, type, messages] : entries(true)) {
    ++id;
    records += record(3, u16(id) + counted(type) + counted("") + counted(""));
    records += record(4, u16(id) + u16(id) + counted(topic) + counted("cdr") + counted(""));
    std::string places;
    for (const Message& message : messages) {
      places += u64(1) + u64(records.size());
      records += record(5, u16(id) + u32(0) + u64(1) + u64(1) + serialized(message));
    }
    indexes += record(7, u16(id) + counted(places));
  }
  const std::string data = packed(compression, records);
  const std::string magic = "\x89MCAP0\r\n";
  return magic +
         record(6, u64(1) + u64(1) + u64(records.size()) + u32(0) + counted(compression) +
                       u64(data.size()) + data) +
         indexes + record(2, u64(0) + u64(0) + u32(0)) + magic;
}

std::string tiny_ros1_bag(const std::string& compression) {
  const auto record = [](char code, const std::string& fields, const std::string& data) {
    return counted(counted("op="s + code) + fields) + counted(data);
  };
  std::string records;
  std::string indexes;
  std::uint32_t id = 0;
  for (const auto& [topic, type, messages] : entries(false)) {
    const std::string connection = counted("conn=" + u32(id++));
    const std::string name = counted("topic=" + topic);
    records += record(7, connection + name, counted("type=" + type));
    std::string places;
    for (const Message& message : messages) {
      places += u64(1) + u32(records.size());
      records += record(2, connection + counted("time=" + u64(1)), serialized(message));
    }
    indexes += record(4, connection, places);
  }
  const std::string chunk =
      record(5, counted("compression=" + compression) + counted("size=" + u32(records.size())),
             packed(compression, records)) +
      indexes;
  const auto start = [&](std::size_t end) {
    return "#ROSBAG V2.0\n" + record(3, counted("index_pos=" + u64(end)), "");
  };
  return start(start(0).size() + chunk.size()) + chunk;
}

void write_tiny_db3(const std::filesystem::path& path) {
  std::string script =
      "PRAGMA page_size = 512; CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, "
      "serialization_format); CREATE TABLE messages(topic_id, timestamp, data);";
  int id = 0;
  for (const auto& [topic, type, messages] : entries(true)) {
    // Without the raw depth, the compressed one is what is read.
    if (topic == "/depth/image") continue;
    script += fmt::format("INSERT INTO topics VALUES({}, '{}', '{}', 'cdr');", ++id, topic, type);
    for (const Message& message : messages) {
      const std::string data = serialized(message);
      script += fmt::format("INSERT INTO messages VALUES({}, 1, X'{:02x}');", id,
                            fmt::join(std::vector<std::uint8_t>(data.begin(), data.end()), ""));
    }
  }
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  sqlite3_exec(database, script.c_str(), nullptr, nullptr, nullptr);
  sqlite3_close(database);
}

}  // namespace saccade::test
