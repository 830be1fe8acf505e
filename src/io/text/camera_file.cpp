// A camera in a file: a matrix as text, or JSON as several programs write it.
#include <cmath>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/limits.hpp"
#include "io/text/matrix_files.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

using Json = nlohmann::json;
/// The names that different programs give to one thing.
using Keys = std::initializer_list<const char*>;

class CameraJson {
 public:
  explicit CameraJson(const std::filesystem::path& path) : path_(path) {
    try {
      json_ = Json::parse(read_text(path), nullptr, true, /*ignore_comments=*/true);
    } catch (const Json::exception& error) {
      const std::string_view cause = error.what();
      throw file_error(path, "this is not JSON: {:.200}", cause.substr(cause.find(' ') + 1));
    }
  }

  [[nodiscard]] CameraFile read() const {
    CameraFile file{to_camera(path_, matrix(), distortion())};
    file.camera.width = side({"width", "image_width", "w"});
    file.camera.height = side({"height", "image_height", "h"});
    if ((file.camera.width == 0) != (file.camera.height == 0)) {
      throw file_error(path_, "give both the width and the height, or neither");
    }
    if (const std::optional<double> scale = number({"depth_scale", "scale"})) {
      if (!(*scale > 0) || !std::isnormal(static_cast<float>(*scale))) {
        throw file_error(path_, "the depth scale is {}; give the units in a metre", *scale);
      }
      // librealsense gives the metres in a unit. No sensor has steps of over a metre.
      file.depth_scale = static_cast<float>(*scale < 1 ? 1 / *scale : *scale);
    }
    return file;
  }

 private:
  /// The first of the keys that is there, with its value. Replica keeps all under "camera".
  [[nodiscard]] std::pair<const char*, const Json*> find(Keys keys) const {
    for (const Json* object : {&json_, json_.contains("camera") ? &json_["camera"] : &json_}) {
      for (const char* key : keys) {
        if (object->contains(key) && !(*object)[key].is_null()) {
          return {key, &(*object)[key]};
        }
      }
    }
    return {};
  }

  [[nodiscard]] double to_number(const char* key, const Json& value) const {
    std::optional<double> number;
    if (value.is_number()) {
      number = value.get<double>();
    } else if (value.is_string()) {
      number = parse_number(value.get_ref<const std::string&>());
    }
    if (!number) {
      throw file_error(path_, "\"{}\" holds a {} where a number should be", key, value.type_name());
    }
    return *number;
  }

  [[nodiscard]] std::optional<double> number(Keys keys) const {
    const auto [key, value] = find(keys);
    return value != nullptr ? std::optional(to_number(key, *value)) : std::nullopt;
  }

  /// From a list, a list of rows, or OpenCV's object with the list in "data".
  [[nodiscard]] std::vector<double> numbers(Keys keys) const {
    std::vector<double> all;
    if (const auto [key, value] = find(keys); value != nullptr) {
      for (const Json& row : value->contains("data") ? (*value)["data"] : *value) {
        for (const Json& element : row) {  // A lone number is a range of itself.
          all.push_back(to_number(key, element));
        }
      }
    }
    return all;
  }

  /// Row by row.
  [[nodiscard]] std::vector<double> matrix() const {
    std::vector<double> m = numbers({"intrinsic_matrix", "camera_matrix", "K", "k"});
    const auto fx = number({"fx"});
    const auto fy = number({"fy"});
    const auto cx = number({"cx", "ppx"});
    const auto cy = number({"cy", "ppy"});
    if (m.empty() && fx && fy && cx && cy) {
      return {*fx, 0, *cx, 0, *fy, *cy, 0, 0, 1};
    }
    if (m.size() != 9) {
      throw file_error(
          path_,
          "expected fx, fy, cx and cy, or 9 numbers in \"intrinsic_matrix\", but there "
          "are {}",
          m.size());
    }
    // Open3D writes columns, and most others rows.
    if (m[2] == 0 && m[5] == 0) {
      std::swap(m[1], m[3]);
      std::swap(m[2], m[6]);
      std::swap(m[5], m[7]);
    }
    return m;
  }

  [[nodiscard]] std::vector<double> distortion() const {
    std::vector<double> k = numbers({"distortion", "distortion_coefficients", "dist_coeffs",
                                     "distortion_coeffs", "dist", "coeffs", "D", "d"});
    if (k.empty()) {
      for (const char* key : {"k1", "k2", "p1", "p2", "k3", "k4"}) {
        k.push_back(number({key}).value_or(0));
      }
    }
    const Json* const model = find({"distortion_model", "model"}).second;
    if (model != nullptr && model->is_string() && k != std::vector<double>(k.size())) {
      const auto& name = model->get_ref<const std::string&>();
      for (const char* other : {"equidistant", "fisheye", "kannala", "theta", "inverse"}) {
        if (lower_case(name).find(other) != std::string::npos) {
          throw file_error(
              path_, "the lens model is '{:.40}'; only OpenCV's k1, k2, p1, p2, k3 is read", name);
        }
      }
    }
    return k;
  }

  [[nodiscard]] int side(Keys keys) const {
    const double pixels = number(keys).value_or(0);
    if (pixels < 0 || pixels > kMaxImageSide || pixels != std::floor(pixels)) {
      throw file_error(path_, "the {} is {}; give it in whole pixels", *keys.begin(), pixels);
    }
    return static_cast<int>(pixels);
  }

  std::filesystem::path path_;
  Json json_;
};

}  // namespace
}  // namespace detail

CameraFile read_camera(const std::filesystem::path& path) {
  if (detail::ends_with_in_any_case(path.string(), ".json")) {
    return detail::CameraJson(path).read();
  }
  return {detail::read_camera_matrix(path)};
}

}  // namespace saccade
