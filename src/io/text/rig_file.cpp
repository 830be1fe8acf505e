// A stereo rig in one file or two, as KITTI, Middlebury, Kalibr, EuRoC, ROS, OpenCV and ORB-SLAM
// write it.
#include "io/text/rig_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "io/text/camera_file.hpp"
#include "io/text/matrix_files.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade {
namespace detail {
namespace {

using Names = std::initializer_list<std::string_view>;
using Numbers = std::vector<double>;

Pose sideways(double baseline) { return {.translation = {-baseline, 0, 0}}; }

Camera camera_of_projection(const std::filesystem::path& path, const Numbers& p) {
  return to_camera(path, std::array{p[0], p[1], p[2], p[4], p[5], p[6], p[8], p[9], p[10]}, {});
}

StereoRig rig_of_projections(const std::filesystem::path& path, const Numbers& left,
                             const Numbers& right) {
  return {camera_of_projection(path, left), camera_of_projection(path, right),
          sideways(left[3] / left[0] - right[3] / right[0])};
}

StereoRig read_middlebury_rig(const std::filesystem::path& path, NamedRows rows) {
  if (rows["cam0"].size() != 9 || rows["cam1"].size() != 9 || rows["baseline"].size() != 1)
    throw file_error(path, "expected 9 numbers each for cam0 and cam1, and a baseline");
  // The baseline is in millimetres.
  return {to_camera(path, rows["cam0"], {}), to_camera(path, rows["cam1"], {}),
          sideways(rows["baseline"][0] / 1000)};
}

Document read_document(const std::filesystem::path& path) {
  Document document = ends_with_in_any_case(path.native(), ".json")  ? read_json(path)
                      : ends_with_in_any_case(path.native(), ".xml") ? read_xml(path)
                                                                     : read_yaml(path);
  if (document.empty()) throw file_error(path, "there is no calibration here");
  return document;
}

/// OpenCV's programs keep both cameras in one object, under names such as M1 and distCoeffsR. This
/// moves them into the objects "/left" and "/right".
void split_by_suffix(Document& document) {
  const std::array<std::pair<std::vector<std::string_view>, const char*>, 4> kinds{{
      {{"m", "k", "mtx", "cameramatrix", "intrinsics"}, "camera_matrix"},
      {{"d", "dist", "distcoeffs", "distortion", "distortioncoefficients"},
       "distortion_coefficients"},
      {{"r"}, "rectification_matrix"},
      {{"p"}, "projection_matrix"},
  }};
  for (DocumentEntry& entry : document) {
    const std::string key = plain(entry.key);
    for (const auto& [stems, name] : kinds) {
      for (const std::string_view affix : {"1", "2", "l", "r", "left", "right"}) {
        const auto fits = [&](std::string_view stem) {
          return key == fmt::format("{}{}", stem, affix) ||
                 (affix.size() > 1 && key == fmt::format("{}{}", affix, stem));
        };
        // One number under k1 or p2 is a lens's coefficient.
        if (entry.values.size() < 4 || std::ranges::none_of(stems, fits)) continue;
        entry.object += affix[0] == '1' || affix[0] == 'l' ? "/left" : "/right";
        entry.key = name;
      }
    }
  }
}

class RigReader {
 public:
  RigReader(const std::filesystem::path& path, Document document)
      : path_(path), document_(std::move(document)) {
    split_by_suffix(document_);
    std::vector<std::string> cameras = find_cameras(document_);
    if (cameras.empty()) throw file_error(path, "there is no camera here");
    // Those that say which they are come first.
    std::ranges::stable_sort(cameras, {}, [](const std::string& object) {
      return std::pair(!mentions(object, {"left"}), !mentions(object, {"right"}));
    });
    left_ = cameras[0];
    // ORB-SLAM gives one camera for a pair that is rectified.
    right_ = cameras[cameras.size() > 1 ? 1 : 0];
  }

  [[nodiscard]] StereoRig read() const {
    StereoRig rig{read_camera_of(path_, document_, left_).camera,
                  read_camera_of(path_, document_, right_).camera};
    rig.right_from_left = extrinsics(rig.left.fx);
    return rig;
  }

 private:
  /// With no object, any will do.
  [[nodiscard]] Numbers find(Names names, std::size_t count,
                             const std::string* object = nullptr) const {
    const auto entry = std::ranges::find_if(document_, [&](const DocumentEntry& each) {
      return (object == nullptr || each.object == *object) && each.values.size() == count &&
             std::ranges::count(names, plain(each.key)) > 0;
    });
    return numbers_of(path_, entry != document_.end() ? &*entry : nullptr);
  }

  [[nodiscard]] Pose rigid(std::span<const double> matrix) const {
    const std::optional<Pose> pose = to_rigid_pose(matrix);
    if (!pose) throw file_error(path_, "between the cameras, {}", kNotRigid);
    return *pose;
  }

  [[nodiscard]] Pose extrinsics(double focal_length) const {
    if (const Numbers m = find({"tcncnm1"}, 16, &right_); !m.empty()) return rigid(m);
    if (const Numbers m = find({"tc1c2"}, 16); !m.empty()) return inverse(rigid(m));
    const Numbers left_in_body = find({"tbs"}, 16, &left_);
    if (left_ == right_ && !left_in_body.empty())
      throw file_error(path_, "this is one camera of a rig; give the other's file too");
    if (const Numbers m = find({"tbs"}, 16, &right_); !m.empty() && !left_in_body.empty())
      return inverse(rigid(m)) * rigid(left_in_body);
    if (const Numbers t = find({"t", "translation", "translationvector"}, 3); !t.empty()) {
      const Numbers r = find({"r", "rotation", "rotationmatrix"}, 9);
      if (r.empty()) throw file_error(path_, "there is a translation T, but no 3x3 rotation R");
      return rigid(std::array{r[0], r[1], r[2], t[0], r[3], r[4], r[5], t[1], r[6], r[7], r[8],
                              t[2], 0.0, 0.0, 0.0, 1.0});
    }
    std::vector<Numbers> sides;
    for (const std::string* object : {&left_, &right_}) {
      sides.push_back(find({"r", "rectificationmatrix"}, 9, object));
      sides.push_back(find({"p", "projectionmatrix"}, 12, object));
    }
    if (left_ != right_ && std::ranges::none_of(sides, &Numbers::empty))
      return right_from_left_of({sides[0], sides[1]}, {sides[2], sides[3]});
    if (const Numbers b = find({"b", "baseline"}, 1); !b.empty()) return sideways(b[0]);
    if (const Numbers bf = find({"bf"}, 1); !bf.empty()) return sideways(bf[0] / focal_length);
    throw file_error(path_,
                     "nothing here tells where the right camera is: expected R and T, T_cn_cnm1, a "
                     "baseline, or each camera's T_BS or its rectification and projection");
  }

  std::filesystem::path path_;
  Document document_;
  std::string left_;
  std::string right_;
};

}  // namespace

NamedRows read_named_rows(const std::filesystem::path& path) {
  NamedRows rows;
  const std::string whole = read_text(path);
  int unnamed = 0;
  for (std::string_view text = whole; !text.empty();) {
    const std::string_view line = take_line(text);
    const std::size_t end = line.find_first_of(":=");
    Numbers numbers;
    for (const std::string_view field : split_fields(line.substr(end + 1))) {
      if (const std::optional<double> number = parse_number(field)) numbers.push_back(*number);
    }
    if (numbers.empty()) continue;
    rows[end != std::string_view::npos ? plain(line.substr(0, end))
                                       : fmt::format("p{}", unnamed++)] = numbers;
  }
  return rows;
}

StereoRig read_kitti_rig(const std::filesystem::path& path, int left) {
  NamedRows rows = read_named_rows(path);
  for (const char* prefix : {"p", "prect0"}) {
    const Numbers& first = rows[fmt::format("{}{}", prefix, left)];
    const Numbers& second = rows[fmt::format("{}{}", prefix, left + 1)];
    if (first.size() != 12 || second.size() != 12) continue;
    StereoRig rig = rig_of_projections(path, first, second);
    const Numbers& size = rows[fmt::format("srect0{}", left)];
    if (size.size() == 2 &&
        std::ranges::all_of(size, [](double side) { return side > 0 && side < 1e5; })) {
      rig.left.width = rig.right.width = static_cast<int>(size[0]);
      rig.left.height = rig.right.height = static_cast<int>(size[1]);
    }
    return rig;
  }
  throw file_error(path, "expected the 12 numbers of each camera's projection, as P{} and P{}",
                   left, left + 1);
}

Pose right_from_left_of(const RectifiedSide& left, const RectifiedSide& right) {
  const auto turn_of = [](const RectifiedSide& side) {
    Pose turn;
    // Some drivers leave it at zero.
    if (side.rotation[0] != 0) std::ranges::copy(side.rotation, turn.rotation.begin());
    return turn;
  };
  const double baseline =
      left.projection[3] / left.projection[0] - right.projection[3] / right.projection[0];
  return inverse(turn_of(right)) * sideways(baseline) * turn_of(left);
}

Pose read_body_from_sensor(const std::filesystem::path& path) {
  for (const DocumentEntry& entry : read_yaml(path)) {
    if (plain(entry.key) != "tbs" || entry.values.size() != 16) continue;
    if (const std::optional<Pose> pose = to_rigid_pose(numbers_of(path, &entry))) return *pose;
  }
  throw file_error(path, "expected the sensor's pose as the 4x4 matrix T_BS");
}

}  // namespace detail

StereoRig read_stereo_rig(const std::filesystem::path& path,
                          const std::optional<std::filesystem::path>& second) {
  if (!second && detail::ends_with_in_any_case(path.native(), ".txt")) {
    const detail::NamedRows rows = detail::read_named_rows(path);
    return rows.contains("cam0") ? detail::read_middlebury_rig(path, rows)
                                 : detail::read_kitti_rig(path, 0);
  }
  detail::Document document = detail::read_document(path);
  if (second) {
    detail::Document other = detail::read_document(*second);
    // Two files with a camera each are the left and the right. Otherwise they complete each other.
    if (!detail::find_cameras(other).empty()) {
      for (detail::DocumentEntry& entry : document) entry.object.insert(0, "/left");
      for (detail::DocumentEntry& entry : other) entry.object.insert(0, "/right");
    }
    document.insert(document.end(), other.begin(), other.end());
  }
  return detail::RigReader(path, std::move(document)).read();
}

}  // namespace saccade
