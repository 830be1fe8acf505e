// Text files that hold one matrix, a row to a line.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "saccade/geometry.hpp"

namespace saccade::detail {

inline constexpr std::string_view kNotRigid =
    "the matrix is not a rotation and a translation above a row of 0 0 0 1";

/// The motion in 16 numbers, row by row, with its rotation made exact; nothing if it is not rigid.
/// A lost frame's (inf or nan) stays not finite.
std::optional<Pose> to_rigid_pose(std::span<const double> matrix);

/// A 4x4 matrix, as to_rigid_pose() takes it.
Pose read_pose_matrix(const std::filesystem::path& path);

/// A 3x3 matrix, the top two rows of an affine one, or the JSON that `saccade register` prints.
std::array<double, 9> read_homography(const std::filesystem::path& path);

/// Whether it is one of the names that programs have for the equidistant model.
bool is_fisheye_model(std::string_view name);

/// The lens with those coefficients, in OpenCV's order. `model` is its name, or empty. Throws
/// BadFile, naming the path, for a model that Distortion cannot hold.
Distortion to_distortion(const std::filesystem::path& path, std::span<const double> coefficients,
                         std::string_view model);

/// The camera in a 3x3 matrix and such coefficients. Its width and height are left at 0.
Camera to_camera(const std::filesystem::path& path, std::span<const double> matrix,
                 std::span<const double> distortion);

/// A 3x3 camera matrix, which distortion coefficients may follow, ScanNet's 4x4 one, or fx fy cx
/// cy.
Camera read_camera_matrix(const std::filesystem::path& path);

}  // namespace saccade::detail
