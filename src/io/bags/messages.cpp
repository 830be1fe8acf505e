#include "io/bags/messages.hpp"

#include <algorithm>

#include "core/rigid.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

constexpr std::int64_t kBillion = 1'000'000'000;

/// Reads a message's fields in order. CDR aligns each number to its size, and ROS 1 does not.
class Fields {
 public:
  Fields(const Bag& bag, const Topic& topic, std::size_t index, std::size_t most = kWholeMessage)
      : bytes_(bag.read(topic, index, most)),
        what_(fmt::format("message {} of {}", index, topic.name)),
        reader_(bytes_.view, bag.path(), what_),
        log_time_(topic.messages[index].log_time),
        is_cdr_(topic.serialization == Serialization::cdr) {
    if (!is_cdr_) return;
    const std::string_view prefix = reader_.take(4);
    if (prefix[0] != 0 || (prefix[1] != 0 && prefix[1] != 1))
      throw file_error(bag.path(), "{} is not in the plain CDR that ROS 2 writes", what_);
    is_big_endian_ = prefix[1] == 0;
    size_ = reader_.rest().size();
  }
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;

  [[nodiscard]] const std::string& what() const { return what_; }

  template <class Number>
  Number read() {
    if (is_cdr_) reader_.take((reader_.rest().size() - size_) % sizeof(Number));
    auto bytes = reader_.read<std::array<char, sizeof(Number)>>();
    if (is_big_endian_) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  template <class Number, std::size_t kCount>
  std::array<Number, kCount> array() {
    std::array<Number, kCount> values{};
    for (Number& value : values) value = read<Number>();
    return values;
  }

  Bytes bytes() { return {bytes_.owner, reader_.take(read<std::uint32_t>())}; }

  std::string text() {
    const std::string_view letters = bytes().view;
    return std::string(letters.substr(0, letters.find('\0')));
  }

  std::string frame() {
    const std::string name = text();
    return name.substr(name.starts_with('/') ? 1 : 0);
  }

  Header header() {
    if (!is_cdr_) read<std::uint32_t>();
    const auto [seconds, nanoseconds] = array<std::uint32_t, 2>();
    const std::int64_t stamp = seconds * kBillion + nanoseconds;
    return {stamp != 0 ? stamp : log_time_, frame()};
  }

  Pose pose() {
    const Position translation = array<double, 3>();
    return {to_rotation(array<double, 4>()), translation};
  }

 private:
  Bytes bytes_;
  std::string what_;
  ByteReader reader_;
  std::int64_t log_time_;
  bool is_cdr_;
  bool is_big_endian_ = false;
  std::size_t size_ = 0;  // It counts the bytes after CDR's prefix, from which fields are aligned.
};

bool is_one_of(const Topic& topic, std::initializer_list<std::string_view> types) {
  return topic.serialization != Serialization::other && std::ranges::count(types, topic.type) > 0;
}

}  // namespace

std::string stamp_text(std::int64_t nanoseconds) {
  return fmt::format("{}{}.{:09}", nanoseconds < 0 ? "-" : "", std::abs(nanoseconds / kBillion),
                     std::abs(nanoseconds % kBillion));
}

double to_seconds(std::int64_t nanoseconds) {
  return parse_number(stamp_text(nanoseconds)).value_or(0);
}

bool is_image(const Topic& topic) {
  return is_one_of(topic, {"sensor_msgs/Image", "sensor_msgs/CompressedImage"});
}

bool has_transforms(const Topic& topic) {
  return is_one_of(topic, {"tf2_msgs/TFMessage", "tf/tfMessage", "nav_msgs/Odometry",
                           "geometry_msgs/Transform", "geometry_msgs/TransformStamped",
                           "geometry_msgs/PoseStamped", "geometry_msgs/PoseWithCovarianceStamped"});
}

Header read_header(const Bag& bag, const Topic& topic, std::size_t index) {
  constexpr std::size_t kMostHeaderBytes = 512;
  return Fields(bag, topic, index, kMostHeaderBytes).header();
}

ImageMessage read_image(const Bag& bag, const Topic& topic, std::size_t index) {
  Fields fields(bag, topic, index);
  ImageMessage image{.name = fmt::format("{}: {}", bag.path().string(), fields.what()),
                     .header = fields.header(),
                     .is_compressed = topic.type != "sensor_msgs/Image"};
  if (!image.is_compressed) {
    image.height = fields.read<std::uint32_t>();
    image.width = fields.read<std::uint32_t>();
  }
  image.encoding = fields.text();
  if (!image.is_compressed) {
    image.is_big_endian = fields.read<std::uint8_t>() != 0;
    image.step = fields.read<std::uint32_t>();
  }
  image.data = fields.bytes();
  return image;
}

CameraInfo read_camera_info(const Bag& bag, const Topic& topic, std::size_t index) {
  Fields fields(bag, topic, index);
  CameraInfo info{.header = fields.header()};
  info.height = fields.read<std::uint32_t>();
  info.width = fields.read<std::uint32_t>();
  info.model = fields.text();
  for (auto count = fields.read<std::uint32_t>(); count > 0; --count)
    info.distortion.push_back(fields.read<double>());
  info.matrix = fields.array<double, 9>();
  info.rectification = fields.array<double, 9>();
  info.projection = fields.array<double, 12>();
  info.binning = fields.array<std::uint32_t, 2>();
  info.region = fields.array<std::uint32_t, 4>();
  return info;
}

std::vector<StampedTransform> read_transforms(const Bag& bag, const Topic& topic,
                                              std::size_t index) {
  Fields fields(bag, topic, index);
  if (topic.type == "geometry_msgs/Transform") {
    std::vector<StampedTransform> bare(1);
    bare[0].parent_from_child = fields.pose();
    return bare;
  }
  if (contains(topic.type, "/Pose")) return {{fields.header(), "", fields.pose()}};
  std::vector<StampedTransform> transforms;
  for (auto count = topic.type.starts_with("tf") ? fields.read<std::uint32_t>() : 1; count > 0;
       --count)
    transforms.push_back({fields.header(), fields.frame(), fields.pose()});
  return transforms;
}

std::string read_value(const Bag& bag, const Topic& topic, std::size_t index) {
  Fields fields(bag, topic, index);
  return topic.type == "std_msgs/Float32" ? fmt::format("{}", fields.read<float>()) : fields.text();
}

}  // namespace saccade::detail
