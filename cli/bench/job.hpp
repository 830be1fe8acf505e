// What a job gives the benchmark. To add one, define its function in NAME.cpp, declare it
// here and give it a row in kJobs in bench.cpp. A new key that the table should show gets a row in
// kColumns in table.cpp.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "bench/image_pair.hpp"
#include "bench/workloads.hpp"
#include "common/command.hpp"

namespace saccade::cli {

/// One input, which gets a row for each device.
struct BenchCase {
  std::string input;  ///< For the table, such as "10000 x 10000 Hamming".
  /// The row: "milliseconds", and whatever tells its accuracy. Null if the device has none.
  std::function<Json(const Device&)> measure;
  /// Writes the input into an empty folder for benchmarks/compare.py, and returns the settings that
  /// a peer needs. A case without it has no peers.
  ///   detectors:  image.png; "max_features"
  ///   match:      queries.bin and train.bin, as bare rows; "length" and "metric" ("hamming"...)
  ///   homography: matches.csv with a header; "threshold", "width", "height" and the true
  ///               "homography" as nine numbers
  ///   register:   a.png and b.png; "max_features", and as for homography, where the truth is known
  ///   stitch:     0.png, 1.png and so on; "images", their number
  ///   corners:    a.png; "max_points", "quality" and "spacing"
  ///   track:      a.png and b.png; the same, for the corners that are followed
  ///   pose:       rows.csv with a header; "threshold", "camera" and the true "rotation"
  ///   stereo:     left.png, right.png and truth.pfm; "max_disparity"
  ///   flow:       a.png and b.png; "preset", and the true "homography" if it is known
  std::function<Json(const std::filesystem::path& folder)> save;
};

/// Measures the case before it returns, so the case may refer to the caller's locals.
using AddCase = std::function<void(const BenchCase&)>;

/// The generated pairs, then those named with --images.
using BenchImages = std::span<const ImagePair>;

/// By nearest rank, so it is a time that some run took. There must be at least one.
double percentile_99(std::vector<double> values);

/// Warms `job` up and runs it for about half a second. Returns "milliseconds" (the median),
/// "p99_milliseconds" and "runs". The job must not return before its result is on the host.
Json time_job(const std::function<void()>& job);

using MakeWorkload = std::function<Workload(Placement)>;

/// A row with time_job()'s keys and the score for the first placement. On a GPU, each other one
/// adds "pageable_milliseconds" or "resident_milliseconds".
Json measure(const Device& device, const MakeWorkload& make,
             std::initializer_list<Placement> placements);

void bench_scan(const AddCase& add, BenchImages images);
void bench_orb(const AddCase& add, BenchImages images);
void bench_surf(const AddCase& add, BenchImages images);
void bench_sift(const AddCase& add, BenchImages images);
void bench_match(const AddCase& add, BenchImages images);
void bench_needles(const AddCase& add, BenchImages images);
void bench_homography(const AddCase& add, BenchImages images);
void bench_registration(const AddCase& add, BenchImages images);
void bench_stitching(const AddCase& add, BenchImages images);
void bench_corners(const AddCase& add, BenchImages images);
void bench_tracks(const AddCase& add, BenchImages images);
void bench_pose(const AddCase& add, BenchImages images);
void bench_stereo(const AddCase& add, BenchImages images);
void bench_odometry(const AddCase& add, BenchImages images);
void bench_drive(const AddCase& add, BenchImages images);
void bench_distance(const AddCase& add, BenchImages images);
void bench_overlap(const AddCase& add, BenchImages images);
void bench_flow(const AddCase& add, BenchImages images);

}  // namespace saccade::cli
