// Images, flow fields, features, matches, cameras, meshes and trajectories in files.
//
// Readers throw BadFile or LimitExceeded, naming the file. Writers work under a temporary name
// and rename, so a failure leaves an earlier file whole; they throw BadFile for a path that cannot
// be written and DeviceFailure for a full or failing disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "saccade/features.hpp"
#include "saccade/flow.hpp"
#include "saccade/geometry.hpp"
#include "saccade/homography.hpp"
#include "saccade/image.hpp"
#include "saccade/pose.hpp"
#include "saccade/stereo.hpp"
#include "saccade/tracks.hpp"
#include "saccade/trajectory.hpp"

// Nothing here needs it, but programs written for version 0.1 reach load_map() this way.
#ifndef SACCADE_NO_TRANSITIVE_INCLUDES
#include "saccade/map_file.hpp"
#endif

namespace saccade {

/// Reads a PNG, JPEG, TIFF or one of the rarer formats in docs/formats.md, turned as its EXIF says.
/// Alpha is ignored. 16-bit and float samples are scaled to fit, whatever a few outlying ones are.
Image<Rgb> read_color(const std::filesystem::path& path);

/// As read_color(), for the parts of one picture. All 16-bit and float ones get one scale.
std::vector<Image<Rgb>> read_color_set(const std::vector<std::filesystem::path>& paths);

/// As read_color(), with red, green and blue weighted exactly as cv::cvtColor does.
Image<std::uint8_t> read_grey(const std::filesystem::path& path);

struct GreyPair {
  Image<std::uint8_t> a;
  Image<std::uint8_t> b;
};

/// As read_grey(), for two images that will be compared. If both are 16-bit or float and their
/// ranges are alike, they get one scale.
GreyPair read_grey_pair(const std::filesystem::path& a, const std::filesystem::path& b);

/// A grey image with all the precision that its file had.
using GreyImage = std::variant<Image<std::uint8_t>, Image<std::uint16_t>, Image<float>>;

/// As read_grey(), but 16-bit and float samples keep their values. Use it for frames that will be
/// compared by their brightness, as flow's are, since read_grey() scales each by its own range.
GreyImage read_grey_full_depth(const std::filesystem::path& path);

/// Views the image's pixels, as DenseFlow takes them.
FrameView view_of(const GreyImage& image);

struct MaskedImage {
  Image<std::uint8_t> image;  ///< It is what read_grey() gives.
  Image<std::uint8_t> mask;   ///< It is 255 where any sample of the mask's file is not 0, else 0.
  /// It is empty, unless the sizes cannot tell which way round the mask was drawn.
  std::string warning;
};

/// Reads an image, and a mask of the same size. If EXIF turns the image, and the mask fits it only
/// as stored, the mask is turned with it.
MaskedImage read_grey_with_mask(const std::filesystem::path& image,
                                const std::filesystem::path& mask);

/// Reads a 16-bit grey PNG, with its values as stored.
Image<std::uint16_t> read_depth_png(const std::filesystem::path& path);

/// Writes an 8-bit grey PNG. The pixels must be in host memory.
void write_png(const std::filesystem::path& path, const ImageView<std::uint8_t>& image);

/// Writes a 16-bit grey PNG. The pixels must be in host memory.
void write_png(const std::filesystem::path& path, const ImageView<std::uint16_t>& image);

/// Writes an 8-bit colour PNG. The pixels must be in host memory.
void write_png(const std::filesystem::path& path, const ImageView<Rgb>& image);

/// Reads Middlebury's .flo or KITTI's PNG, whatever the name says. What the file marks as unknown
/// becomes kUnknownFlow.
Image<FlowVector> read_flow(const std::filesystem::path& path);

/// Writes KITTI's PNG if the name ends in ".png", and otherwise .flo. The field must be in host
/// memory. KITTI's has steps of 1/64 pixel, and throws LimitExceeded from 512 pixels on.
void write_flow(const std::filesystem::path& path, const FlowView& field);

/// Reads a PFM, or KITTI's 16-bit PNG. A hole becomes infinity.
Image<float> read_disparity(const std::filesystem::path& path);

/// Writes KITTI's PNG if the name ends in ".png", and otherwise a PFM. The pixels must be in host
/// memory. KITTI's has 0 for a hole, and throws LimitExceeded from 256 pixels on.
void write_disparity(const std::filesystem::path& path, const ImageView<float>& disparity);

/// Writes a CSV row for each keypoint, with its descriptor's bytes in hex, or its floats with
/// spaces between them. There must be a descriptor for each keypoint, in host memory.
void write_features(const std::filesystem::path& path, std::span<const Keypoint> keypoints,
                    const DescriptorView& descriptors);

/// Matched points, as HomographyEstimator takes them.
struct PointMatches {
  std::vector<Correspondence<double>> points;  ///< Their coordinates are in pixels.
  std::vector<float> distances;  ///< It is empty, or has each pair's descriptor distance.
};

/// Reads CSV rows of x1, y1, x2, y2 and any column headed "distance", as spreadsheets save them.
PointMatches read_matches(const std::filesystem::path& path);

/// The same for rows of x and y.
std::vector<Point2> read_points(const std::filesystem::path& path);

/// The same for rows that are headed x,y,X,Y,Z or u,v,X,Y,Z. It gives nothing if there is no such
/// header, since five bare numbers may as well be a match and its distance.
std::optional<std::vector<Sighting>> read_sightings(const std::filesystem::path& path);

/// Writes x1,y1,x2,y2,distance under a header, or no distances if the matches have none.
void write_matches(const std::filesystem::path& path, const PointMatches& matches);

struct CameraFile {
  Camera camera;                     ///< Its width and height are 0 if the file does not give them.
  std::optional<float> depth_scale;  ///< It counts depth units in a metre, if the file gives it.
  /// Each is a sentence about something in the file that is not used, such as a second camera.
  std::vector<std::string> warnings{};
};

/// Reads a camera's intrinsics and lens: from JSON, YAML or XML as ROS, OpenCV, Kalibr, ORB-SLAM,
/// Open3D and RealSense write them, or from a matrix as text.
CameraFile read_camera(const std::filesystem::path& path);

/// Reads a stereo rig as KITTI, Middlebury, Kalibr, OpenCV and ORB-SLAM write it. With `second`,
/// the files are the left and the right camera's, as ROS and EuRoC have them, or OpenCV's
/// intrinsics and extrinsics. The cameras' sizes are 0 if the files do not give them.
StereoRig read_stereo_rig(const std::filesystem::path& path,
                          const std::optional<std::filesystem::path>& second = std::nullopt);

/// Writes a binary PLY with positions, normals and triangles.
void write_ply(const std::filesystem::path& path, const Mesh& mesh);

/// Writes a binary PLY with positions and normals.
void write_ply(const std::filesystem::path& path, const PointCloud& cloud);

/// Reads TUM's rows of `timestamp tx ty tz qx qy qz qw`, or any columns that a heading names. Times
/// become seconds, and quaternions are normalised. A row that marks a lost frame (inf, nan or a
/// zero quaternion) gives a pose that is not finite. Also reads Redwood's .log, and 3x4 or 4x4
/// matrices, whose poses are stamped with their frames' numbers.
Trajectory read_trajectory(const std::filesystem::path& path);

/// Writes TUM's format, with digits enough to read the same numbers back.
void write_trajectory(const std::filesystem::path& path, const Trajectory& trajectory);

/// Writes Redwood's .log, which has no clock: each timestamp must be a frame's number. Open3D pairs
/// entries with frames by position, so give a lost frame a pose of NaN.
void write_trajectory_log(const std::filesystem::path& path, const Trajectory& trajectory);

}  // namespace saccade
