// The files that a scan leaves in its output folder.
#pragma once

#include <array>
#include <filesystem>
#include <span>

#include "saccade/geometry.hpp"
#include "saccade/trajectory.hpp"
#include "saccade/volume.hpp"
#include "scan/frame_record.hpp"

namespace saccade::detail {

/// The paths of trajectory.txt, mesh.ply, preview.png and frames.csv, in that order.
std::array<std::filesystem::path, 4> scan_files(const std::filesystem::path& folder);

/// Makes the folder and proves that the files can be written, without touching earlier results.
/// Call it before a long run.
void prepare_scan_folder(const std::filesystem::path& folder);

/// Writes the first three files, and returns the mesh. The trajectory goes first, so that it is
/// saved even if the device has failed. The camera and the threads are draw_mesh()'s.
Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera, int threads);

/// Writes frames.csv. `segments` are Segments::apart(), whose positions number them in the table.
void write_frame_table(const std::filesystem::path& folder, std::span<const FrameRecord> records,
                       std::span<const int> segments);

/// The folder for a segment that stays apart. They are numbered from 1.
std::filesystem::path segment_folder(const std::filesystem::path& folder, std::size_t number);

/// Removes what an earlier scan wrote for its segments from this number on, which would otherwise
/// pass for this scan's. Other files in those folders stay.
void remove_segments_from(const std::filesystem::path& folder, std::size_t number);

}  // namespace saccade::detail
