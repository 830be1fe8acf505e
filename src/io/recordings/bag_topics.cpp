#include "io/recordings/bag_topics.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "core/rigid.hpp"
#include "io/text/matrix_files.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

/// image_transport publishes one stream under several names.
std::string_view stream_of(const Topic& topic) {
  std::string_view name = topic.name;
  for (const std::string_view transport : {"/compressed", "/compressedDepth", "/theora", "/zstd"}) {
    if (name.ends_with(transport)) name.remove_suffix(transport.size());
  }
  return name;
}

std::string_view namespace_of(std::string_view name) { return name.substr(0, name.rfind('/') + 1); }

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  std::string spaced = lower_case(name);
  std::ranges::replace_if(
      spaced, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  const std::vector<std::string_view> own = split_fields(spaced);
  return std::ranges::find_first_of(own, words) != own.end();
}

/// Such images are grey, and often have 16 bits, but are neither depth nor its colour.
bool shows_something_else(const ImageTopic& images) {
  return has_word(images.topic->name, {"ir", "infra", "infrared", "confidence", "disparity",
                                       "thermal", "amplitude", "mask", "labels"});
}

/// Keeps those that fit, unless none does.
template <class Fits>
void prefer(std::vector<ImageTopic>& choices, const Fits& fits) {
  if (std::ranges::any_of(choices, fits)) std::erase_if(choices, std::not_fn(fits));
}

std::string names_of(const std::vector<ImageTopic>& choices) {
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const ImageTopic& choice : choices) names.push_back(choice.topic->name);
  return fmt::format("{}", fmt::join(names, ", "));
}

Camera to_camera(const std::filesystem::path& label, const CameraInfo& info, bool is_rectified) {
  const auto& p = info.projection;
  Camera camera;
  if (is_rectified && p[0] != 0) {
    camera =
        detail::to_camera(label, std::array<double, 9>{p[0], 0, p[2], 0, p[5], p[6], 0, 0, 1}, {});
  } else {
    std::array matrix = info.matrix;
    matrix[8] = 1;  // Some drivers leave it out.
    camera = detail::to_camera(label, matrix, {});
    if (!is_rectified) camera.distortion = to_distortion(label, info.distortion, info.model);
  }
  const auto side = [](std::uint32_t pixels) {
    return static_cast<int>(std::min<std::uint32_t>(pixels, kMaxImageSide));
  };
  const auto& [left, top, height, width] = info.region;
  const bool is_cropped = width > 0 && height > 0;
  camera.cx -= is_cropped ? static_cast<float>(left) : 0;
  camera.cy -= is_cropped ? static_cast<float>(top) : 0;
  camera.width = side(is_cropped ? width : info.width);
  camera.height = side(is_cropped ? height : info.height);
  const FrameSize binned{camera.width / std::max(side(info.binning[0]), 1),
                         camera.height / std::max(side(info.binning[1]), 1)};
  return binned.pixels() > 0 ? resized(camera, binned) : camera;
}

/// The name that the right camera's topic has if this is the left's; empty if it is not.
std::string right_name_of(std::string name) {
  for (const auto& [left, right] : {std::pair<std::string_view, std::string_view>{"left", "right"},
                                    {"Left", "Right"},
                                    {"cam0", "cam1"},
                                    {"infra1", "infra2"},
                                    {"fisheye1", "fisheye2"},
                                    {"Infrared_1", "Infrared_2"}}) {
    if (const std::size_t place = name.rfind(left); place != std::string::npos)
      return name.replace(place, left.size(), right);
  }
  return {};
}

}  // namespace

bool ImageTopic::is_rectified() const { return has_word(topic->name, {"rect", "rectified"}); }

ImageTopic BagTopics::describe(const Topic& topic) const {
  const ImageMessage first = read_image(bag_, topic, 0);
  return {&topic, kind_of(first), first.header.frame};
}

std::vector<ImageTopic> BagTopics::images_of(ImageKind kind) const {
  std::vector<ImageTopic> found;
  for (const Topic& topic : bag_.topics()) {
    if (!is_image(topic)) continue;
    const ImageTopic images = describe(topic);
    if (images.kind != kind || shows_something_else(images)) continue;
    const auto twin = std::ranges::find(
        found, stream_of(topic), [](const ImageTopic& each) { return stream_of(*each.topic); });
    if (twin == found.end()) {
      found.push_back(images);
    } else if (topic.messages.size() > 2 * twin->topic->messages.size()) {
      *twin = images;
    }
  }
  return found;
}

ImageTopic BagTopics::named(const std::string& name, std::string_view flag) const {
  std::vector<ImageTopic> all;
  for (const Topic& topic : bag_.topics()) {
    if (is_image(topic)) all.push_back({&topic});
  }
  for (const std::string& spelling : {name, name + "/compressedDepth", name + "/compressed"}) {
    if (const Topic* topic = bag_.find(spelling); topic != nullptr && is_image(*topic))
      return describe(*topic);
  }
  throw file_error<InvalidArgument>(bag_.path(), "{} is {}, but the topics with images are: {}",
                                    flag, name, all.empty() ? "none" : names_of(all));
}

ImageTopic BagTopics::choose_depth(const std::string& name) const {
  if (!name.empty()) return named(name, "--depth-topic");
  std::vector<ImageTopic> choices = images_of(ImageKind::depth);
  prefer(choices, [](const ImageTopic& each) { return mentions(each.topic->name, {"depth"}); });
  if (choices.size() == 1) return choices[0];
  if (!choices.empty()) {
    throw file_error<InvalidArgument>(
        bag_.path(), "there are several topics of depth; give --depth-topic one of {}",
        names_of(choices));
  }
  std::vector<std::string> others;
  for (const Topic& topic : bag_.topics())
    others.push_back(fmt::format("{} ({})", topic.name, topic.type));
  throw file_error<BagWithoutDepth>(
      bag_.path(), "there is no topic of 16-bit or float depth images{}; it has {:.2000}",
      bag_.warnings().empty() ? "" : " before it is cut off",
      others.empty() ? "no messages" : fmt::format("{}", fmt::join(others, ", ")));
}

std::optional<ImageTopic> BagTopics::choose_color(const std::string& name,
                                                  const ImageTopic& depth) const {
  if (!name.empty()) return named(name, "--color-topic");
  std::vector<ImageTopic> choices = images_of(ImageKind::color);
  // Grey serves only where it is seen from the depth's own place.
  if (choices.empty()) {
    choices = images_of(ImageKind::grey);
    std::erase_if(choices, [&](const ImageTopic& each) { return each.frame != depth.frame; });
  }
  // A picture of the depth has a name beside the depth's, or says that it is one.
  std::erase_if(choices, [&](const ImageTopic& each) {
    return stream_of(*each.topic) == stream_of(*depth.topic) ||
           mentions(each.topic->name, {"colorized", "colormap", "depth/image", "depth_image"});
  });
  prefer(choices, [&](const ImageTopic& each) { return each.frame == depth.frame; });
  if (choices.size() > 1) {
    throw file_error<InvalidArgument>(
        bag_.path(),
        "there are several topics of colour; give --no-color, or --color-topic one of {}",
        names_of(choices));
  }
  return choices.empty() ? std::nullopt : std::optional(choices[0]);
}

std::optional<std::array<ImageTopic, 2>> BagTopics::choose_stereo(const std::string& left,
                                                                  const std::string& right) const {
  if (left.empty() != right.empty())
    throw InvalidArgument("give both --left-topic and --right-topic, or neither");
  if (!left.empty()) return std::array{named(left, "--left-topic"), named(right, "--right-topic")};
  std::vector<ImageTopic> choices;
  for (const Topic& topic : bag_.topics()) {
    const Topic* partner = bag_.find(right_name_of(topic.name));
    const auto is_twin = [&](const ImageTopic& each) {
      return stream_of(*each.topic) == stream_of(topic);
    };
    if (is_image(topic) && partner != nullptr && is_image(*partner) &&
        std::ranges::none_of(choices, is_twin))
      choices.push_back(describe(topic));
  }
  prefer(choices, [](const ImageTopic& each) { return each.is_rectified(); });
  prefer(choices, [](const ImageTopic& each) { return each.kind == ImageKind::color; });
  if (choices.size() > 1) {
    throw file_error<InvalidArgument>(
        bag_.path(),
        "there are several stereo pairs; give --right-topic, and --left-topic one of {}",
        names_of(choices));
  }
  if (choices.empty()) return std::nullopt;
  return std::array{choices[0], describe(*bag_.find(right_name_of(choices[0].topic->name)))};
}

std::optional<CameraInfo> BagTopics::info_of(const ImageTopic& images) const {
  const Topic* topic = find_camera_info(images);
  return topic != nullptr ? std::optional(read_camera_info(bag_, *topic, 0)) : std::nullopt;
}

// A CameraInfo lies beside its images, or in RealSense's files a level up. Several streams may
// share one namespace, and then their frames or their names tell them apart.
const Topic* BagTopics::find_camera_info(const ImageTopic& images) const {
  const std::string_view stream = stream_of(*images.topic);
  const Topic* best = nullptr;
  std::tuple<std::size_t, bool, std::ptrdiff_t> best_fit{};
  for (const Topic& topic : bag_.topics()) {
    if (topic.type != "sensor_msgs/CameraInfo" || topic.serialization == Serialization::other)
      continue;
    std::string_view place = namespace_of(topic.name);
    if (place.ends_with("/info/")) place.remove_suffix(5);
    const std::string frame = read_header(bag_, topic, 0).frame;
    const bool has_its_frame = frame == images.frame && !frame.empty();
    const bool is_beside = stream.starts_with(place);
    if (!is_beside && !has_its_frame) continue;
    const std::tuple fit{is_beside ? place.size() + 1 : 0, has_its_frame,
                         std::ranges::mismatch(stream, topic.name).in1 - stream.begin()};
    if (best == nullptr || fit > best_fit) std::tie(best, best_fit) = std::pair(&topic, fit);
  }
  return best;
}

std::optional<ImpliedCamera> BagTopics::camera_of(const ImageTopic& images, FrameSize size) const {
  const Topic* topic = find_camera_info(images);
  if (topic == nullptr) return std::nullopt;
  const CameraInfo info = read_camera_info(bag_, *topic, 0);
  const bool is_rectified = images.is_rectified();
  if (info.matrix[0] == 0 && !(is_rectified && info.projection[0] != 0)) return std::nullopt;
  const std::string label = fmt::format("{}: {}", bag_.path().string(), topic->name);
  const Camera camera = to_camera(label, info, is_rectified);
  if (size_of(camera) == size || size_of(camera).pixels() == 0 ||
      !have_one_shape(size_of(camera), size))
    return ImpliedCamera{camera};
  return ImpliedCamera{
      resized(camera, size),
      {fmt::format("{}: the camera is for {}x{}, so it is scaled to the images' {}x{}", label,
                   camera.width, camera.height, size.width, size.height)}};
}

std::optional<float> BagTopics::realsense_depth_scale(const ImageTopic& depth) const {
  const std::string sensor = depth.topic->name.substr(0, depth.topic->name.find("/Depth_"));
  for (const char* option : {"/option/Depth Units/value", "/option/Depth_Units/value"}) {
    const Topic* topic = bag_.find(sensor + option);
    if (topic == nullptr) continue;
    const std::string text = read_value(bag_, *topic, topic->messages.size() - 1);
    const auto scale = static_cast<float>(1 / parse_number(text).value_or(0));
    if (!std::isnormal(scale) || scale < 0)
      throw file_error(bag_.path(), "{} is '{:.40}', which is no length", topic->name, text);
    return scale;
  }
  return std::nullopt;
}

std::optional<Pose> BagTopics::realsense_extrinsics(const ImageTopic& to,
                                                    const ImageTopic& from) const {
  const auto stream_from_reference = [&](const ImageTopic& images) -> std::optional<Pose> {
    const std::string& name = images.topic->name;
    const std::string prefix = name.substr(0, name.find("/image/")) + "/tf/";
    for (const Topic& topic : bag_.topics()) {
      if (topic.name.starts_with(prefix) && has_transforms(topic))
        return read_transforms(bag_, topic, 0).at(0).parent_from_child;
    }
    return std::nullopt;
  };
  const std::optional<Pose> first = stream_from_reference(to);
  const std::optional<Pose> second = stream_from_reference(from);
  if (!first || !second || !is_finite(*first * *second)) return std::nullopt;
  return *first * inverse(*second);
}

std::vector<std::string> BagTopics::unused(const std::vector<const Topic*>& used,
                                           bool with_color) const {
  std::vector<std::string> names;
  for (const Topic& topic : bag_.topics()) {
    const bool is_data =
        (topic.type.starts_with("sensor_msgs/") && !contains(topic.type, "Info")) ||
        topic.type == "nav_msgs/Odometry" || topic.type.starts_with("geometry_msgs/Pose") ||
        contains(topic.type, "Image");
    const bool is_used = std::ranges::any_of(used, [&](const Topic* each) {
      return each != nullptr && stream_of(*each) == stream_of(topic);
    });
    if (is_data && !is_used &&
        (with_color || !is_image(topic) || describe(topic).kind != ImageKind::color)) {
      names.push_back(topic.name);
    }
  }
  return names;
}

}  // namespace saccade::detail
