// Finds the camera's file among whatever else a recording's folder holds.
#pragma once

#include "io/recordings/layouts/layout.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {

/// The JSON files in the folder that hold a camera, by their names or their keys.
Paths find_camera_json(const std::filesystem::path& folder);

/// The camera in camera-intrinsics.txt or in such a JSON, which must be right. Failing those, the
/// one that OtherCameras finds for frames of that size.
std::optional<ImpliedCamera> read_camera_in(const std::filesystem::path& folder, FrameSize size);

/// The folder's other files that hold a camera, or are named as if they did. They may be there for
/// another program or another sensor, so one that does not suit the frames stops nothing.
class OtherCameras {
 public:
  OtherCameras(const std::filesystem::path& folder, FrameSize size);

  /// It is nothing unless those that suit the frames agree, or one is named as the depth's.
  [[nodiscard]] std::optional<ImpliedCamera> camera() const;
  [[nodiscard]] std::optional<float> depth_scale() const;

  /// Throws InvalidArgument, saying why each file was passed over.
  void refuse_if_any() const;
  void name_unused(const Camera& used, std::vector<std::string>& warnings) const;

 private:
  struct Candidate {
    std::filesystem::path path;
    CameraFile file;
    std::string fault;  ///< It is empty if the camera suits the frames.
  };

  void add(const std::filesystem::path& path, FrameSize size, bool may_resize);
  [[nodiscard]] const Candidate* choose() const;

  std::vector<Candidate> candidates_;
};

}  // namespace saccade::detail
