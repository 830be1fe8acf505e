// A camera in a file: a matrix as text, or named values as several programs write them.
#include "io/text/camera_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/limits.hpp"
#include "io/text/matrix_files.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade {
namespace detail {
namespace {

/// The names that different programs give to one thing, as plain() leaves them.
using Keys = std::initializer_list<std::string_view>;

const Keys kMatrixKeys{"intrinsicmatrix", "cameramatrix", "k",    "intrinsicsmatrix", "intrinsics",
                       "intrinsic",       "mtx",          "camk", "cameraintrinsics"};
const Keys kFocalKeys{"fx", "flx"};

bool is_among(const DocumentEntry& entry, Keys keys) {
  return std::ranges::count(keys, plain(entry.key)) > 0;
}

bool is_within(const std::string& object, const std::string& outer) {
  return (object + '/').starts_with(outer + '/');
}

/// Reads one of a document's cameras.
class CameraReader {
 public:
  CameraReader(const std::filesystem::path& path, const Document& document,
               const std::vector<std::string>& cameras, const std::string& own)
      : path_(path) {
    for (const DocumentEntry& entry : document) {
      const bool is_anothers = std::ranges::any_of(cameras, [&](const std::string& other) {
        return is_within(entry.object, other) && !is_within(own, other);
      });
      if (is_anothers || plain(entry.object).ends_with("roi")) continue;
      const bool is_near = is_within(own, entry.object) || plain(entry.object) == "camera" ||
                           (is_within(entry.object, own) &&
                            mentions(entry.object.substr(own.size()), {"dist", "lens"}));
      (entry.object == own ? own_ : (is_near ? near_ : far_)).push_back(&entry);
    }
  }

  CameraFile read() {
    CameraFile file{to_camera(path_, matrix(), {})};
    file.camera.distortion = lens();
    read_size(file.camera);
    file.depth_scale = depth_scale();
    for (const auto* entries : {&own_, &near_}) {
      for (const DocumentEntry* entry : *entries) {
        if (used_.contains(entry) || !looks_like_lens(*entry)) continue;
        file.warnings.push_back(
            fmt::format("{}: \"{:.40}\" looks like part of a lens, but is not used; if it is k1, "
                        "k2, p1, p2 and "
                        "k3, name it distortion_coefficients",
                        path_.string(), entry->key));
      }
    }
    return file;
  }

 private:
  template <class Fits>
  const DocumentEntry* find_if(const Fits& fits) {
    for (const auto* entries : {&own_, &near_}) {
      const auto found = std::ranges::find_if(*entries, [&](auto* entry) { return fits(*entry); });
      if (found != entries->end()) return *used_.insert(*found).first;
    }
    return nullptr;
  }

  const DocumentEntry* find(Keys keys) {
    for (const std::string_view key : keys) {
      if (const auto* entry = find_if([&](const auto& each) { return plain(each.key) == key; }))
        return entry;
    }
    return nullptr;
  }

  [[nodiscard]] std::vector<double> numbers_of(const DocumentEntry* entry) const {
    return detail::numbers_of(path_, entry);
  }

  std::optional<double> number(Keys keys) {
    const DocumentEntry* entry = find(keys);
    if (entry == nullptr) return std::nullopt;
    if (entry->values.size() > 1)
      throw file_error(path_, "\"{:.40}\" holds a list where a number should be", entry->key);
    return numbers_of(entry).front();
  }

  /// Row by row.
  std::vector<double> matrix() {
    std::vector<double> m = numbers_of(find(kMatrixKeys));
    const auto fx = number(kFocalKeys);
    const auto fy = number({"fy", "fly"});
    const auto cx = number({"cx", "ppx"});
    const auto cy = number({"cy", "ppy"});
    if (m.empty() && fx && fy && cx && cy) m = {*fx, *fy, *cx, *cy};
    if (m.size() == 4) return {m[0], 0, m[2], 0, m[1], m[3], 0, 0, 1};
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

  static bool is_numeric(const DocumentEntry& entry) {
    return std::ranges::all_of(entry.values,
                               [](const auto& value) { return parse_number(value).has_value(); });
  }

  static bool looks_like_lens(const DocumentEntry& entry) {
    const std::string key = plain(entry.key);
    const bool is_coefficient = key.size() == 2 && (key[0] == 'k' || key[0] == 'd') &&
                                std::isdigit(static_cast<unsigned char>(key[1])) != 0;
    return (is_coefficient ||
            mentions(key, {"dist", "coef", "lens", "radial", "tangent", "kappa"})) &&
           !mentions(key, {"distance", "distrib"}) && is_numeric(entry) &&
           std::ranges::any_of(entry.values, [](auto& value) { return parse_number(value) != 0; });
  }

  /// Kalibr names the projection and the distortion apart, so all the names are put together.
  std::string model() {
    std::string names;
    for (const std::string_view key :
         {"distortionmodel", "model", "cameramodel", "lensmodel", "type"}) {
      if (const DocumentEntry* entry = find({key})) names += entry->values[0] + ' ';
    }
    const DocumentEntry* flag = find({"fisheyemodel", "isfisheye", "fisheye"});
    if (flag != nullptr && mentions(flag->values[0], {"1", "true"})) names += "fisheye ";
    return names.substr(0, names.size() - 1);
  }

  Distortion lens() {
    const std::string name = model();
    const DocumentEntry* list = find_if([](const DocumentEntry& entry) {
      const std::string key = plain(entry.key);
      return is_among(entry, {"d", "coeffs", "coefficients", "kc", "dist", "distortion",
                              "distortions", "lensdistortion", "cameradistortion"})
                 ? entry.values.size() > 1 || is_numeric(entry)
                 : key.starts_with("dist") && mentions(key, {"coef", "param", "vec", "mat"});
    });
    if (list != nullptr) return to_distortion(path_, numbers_of(list), name);

    // MATLAB keeps the radial terms and the tangential ones apart.
    std::vector<double> k = numbers_of(find({"radialdistortion"}));
    std::vector<double> p = numbers_of(find({"tangentialdistortion"}));
    k.resize(6);
    p.resize(2);
    for (std::size_t index = 0; index < k.size(); ++index) {
      k[index] = number({fmt::format("k{}", index + 1)}).value_or(k[index]);
      if (index < p.size()) p[index] = number({fmt::format("p{}", index + 1)}).value_or(p[index]);
    }
    if (is_fisheye_model(name)) return to_distortion(path_, k, name);
    if (k[3] != 0 && find({"k5"}) == nullptr) {
      throw file_error(path_,
                       "there is a k4 but no k5, which leaves the lens in doubt; give "
                       "distortion_model as equidistant, or add k5 and k6");
    }
    return to_distortion(path_, std::array{k[0], k[1], p[0], p[1], k[2], k[3], k[4], k[5]}, name);
  }

  void read_size(Camera& camera) {
    std::vector<double> sides = numbers_of(find_if([](const DocumentEntry& entry) {
      return is_among(entry, {"resolution", "imagesize"}) && entry.values.size() == 2 &&
             is_numeric(entry);
    }));
    sides.resize(2);
    const auto side = [&](Keys keys, double otherwise) {
      const double pixels = number(keys).value_or(otherwise);
      if (!(pixels >= 0 && pixels <= kMaxImageSide) || pixels != std::floor(pixels)) {
        throw file_error(path_, "the {} is {}; give it in whole pixels", *keys.begin(), pixels);
      }
      return static_cast<int>(pixels);
    };
    camera.width = side({"width", "imagewidth", "w"}, sides[0]);
    camera.height = side({"height", "imageheight", "h"}, sides[1]);
    if ((camera.width == 0) != (camera.height == 0)) {
      throw file_error(path_, "give both the width and the height, or neither");
    }
  }

  std::optional<float> depth_scale() {
    std::optional<double> scale =
        number({"depthscale", "pngdepthscale", "depthmapfactor", "scale"});
    for (const DocumentEntry* entry : far_) {
      if (!scale && is_among(*entry, {"depthmapfactor"})) scale = numbers_of(entry).front();
    }
    if (!scale) return std::nullopt;
    if (!(*scale > 0) || !std::isnormal(static_cast<float>(*scale))) {
      throw file_error(path_, "the depth scale is {}; give the units in a metre", *scale);
    }
    // librealsense gives the metres in a unit. No sensor has steps of over a metre.
    return static_cast<float>(*scale < 1 ? 1 / *scale : *scale);
  }

  const std::filesystem::path& path_;
  // The camera's own object, those around it and its lens's, and the rest that no camera has.
  std::vector<const DocumentEntry*> own_;
  std::vector<const DocumentEntry*> near_;
  std::vector<const DocumentEntry*> far_;
  std::set<const DocumentEntry*> used_;
};

CameraFile camera_in(const std::filesystem::path& path, const Document& document) {
  constexpr std::size_t kMaxCameras = 16;
  std::vector<std::string> cameras = find_cameras(document);
  if (cameras.size() > kMaxCameras)
    throw file_error(path, "there are {} cameras here; give a file of one", cameras.size());
  if (cameras.empty()) cameras.emplace_back();
  CameraFile file = CameraReader(path, document, cameras, cameras[0]).read();
  if (cameras.size() > 1) {
    for (std::string& name : cameras) name = name.empty() ? "the outermost" : name.substr(1);
    file.warnings.push_back(fmt::format("{}: of its cameras, {} is used, and not {}", path.string(),
                                        cameras[0],
                                        fmt::join(cameras.begin() + 1, cameras.end(), " or ")));
  }
  return file;
}

}  // namespace

std::string plain(std::string_view key) {
  std::string letters = lower_case(key);
  std::erase_if(letters, [](unsigned char c) { return std::isalnum(c) == 0; });
  return letters;
}

std::vector<double> numbers_of(const std::filesystem::path& path, const DocumentEntry* entry) {
  std::vector<double> all;
  for (std::size_t index = 0; entry != nullptr && index < entry->values.size(); ++index) {
    const std::optional<double> number = parse_number(entry->values[index]);
    if (!number) {
      throw file_error(path, "\"{:.40}\" holds '{:.40}' where a number should be", entry->key,
                       entry->values[index]);
    }
    all.push_back(*number);
  }
  return all;
}

std::vector<std::string> find_cameras(const Document& document) {
  std::vector<std::string> objects;
  for (const DocumentEntry& entry : document) {
    const bool is_camera =
        is_among(entry, kFocalKeys) || (is_among(entry, kMatrixKeys) && entry.values.size() > 1);
    if (is_camera && (objects.empty() || objects.back() != entry.object))
      objects.push_back(entry.object);
  }
  std::ranges::stable_sort(objects, {}, [](const std::string& object) {
    return std::pair(!object.empty(), !mentions(object, {"depth"}));
  });
  return objects;
}

CameraFile read_camera_of(const std::filesystem::path& path, const Document& document,
                          const std::string& object) {
  return CameraReader(path, document, find_cameras(document), object).read();
}

}  // namespace detail

CameraFile read_camera(const std::filesystem::path& path) {
  const std::string extension = detail::lower_case(path.extension().string());
  if (extension == ".json") return detail::camera_in(path, detail::read_json(path));
  if (extension == ".xml") return detail::camera_in(path, detail::read_xml(path));
  if (extension != ".yaml" && extension != ".yml") {
    try {
      return {detail::read_camera_matrix(path)};
    } catch (const BadFile&) {
      // What `rostopic echo` prints is YAML, under whatever name it was saved.
      if (!detail::mentions(detail::read_text(path), {"height:", "fx:"})) throw;
    }
  }
  return detail::camera_in(path, detail::read_yaml(path));
}

}  // namespace saccade
