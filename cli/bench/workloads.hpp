// Each job as one timed call. `saccade bench` and benchmarks/one_job.cpp both measure these, so
// their figures are of the same work. Each is defined in its job's file, beside its rows.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "bench/image_pair.hpp"
#include "bench/slam_input.hpp"
#include "commands/detector.hpp"
#include "common/json.hpp"
#include "saccade/flow.hpp"
#include "scene/planted_matches.hpp"
#include "scene/planted_views.hpp"

namespace saccade::cli {

/// Where a job finds its input. OpenCL takes none on the device, so there `resident` input is
/// pinned, and only the result may stay on the device.
enum class Placement { pageable, pinned, resident };

/// A job's object on a device, with its input, which must outlive it.
struct Workload {
  /// The timed call. It returns how many things it found, to show that the work was done.
  std::function<std::size_t()> run;
  /// After a run, it gives the row's keys that tell the accuracy.
  std::function<Json()> score;
};

/// Input where a Placement puts it: in place if that is pageable, and otherwise in a copy.
struct PlacedBytes {
  PlacedBytes(const Device& device, Placement placement, std::span<const std::uint8_t> bytes);

  /// For the bytes of `image`.
  [[nodiscard]] ImageView<std::uint8_t> view_as(const Image<std::uint8_t>& image) const {
    return {data, image.width(), image.height(), 0, memory};
  }

  const std::uint8_t* data;
  Memory memory = Memory::host;
  std::shared_ptr<void> owner;
};

/// Detects features in `count` images as one batch. `stack` has them one above another.
Workload detection_workload(const Device& device, Placement placement,
                            const DetectorOptions& options, const Image<std::uint8_t>& stack,
                            int count = 1);

/// Two sets of generated descriptors, in which each query has a planted partner.
struct DescriptorSets {
  DescriptorSets(Metric metric, int count, int length);

  DescriptorView shape;             ///< It describes either set, but has no data.
  std::vector<std::uint8_t> bytes;  ///< It holds the queries, and then the train set.
};

Workload match_workload(const Device& device, Placement placement, const DescriptorSets& sets);

/// One problem goes to estimate(), and more to estimate_batch(). The score is that of the first.
Workload fit_workload(const Device& device, std::span<const scene::PlantedMatches> problems);

Workload registration_workload(const Device& device, Placement placement, const ImagePair& pair,
                               bool keeps_reference = false);

Workload corner_workload(const Device& device, Placement placement,
                         const Image<std::uint8_t>& image);

/// The pair's first image, and the same after the camera has turned and zoomed by about 4 pixels.
ImagePair with_small_motion(const ImagePair& pair);
Workload track_workload(const Device& device, Placement placement, const ImagePair& pair);

/// `is_absolute` chooses PnP over the relative pose.
Workload pose_workload(const Device& device, const scene::PlantedViews& views, const Camera& camera,
                       bool is_absolute);

Workload flow_workload(const Device& device, Placement placement, const ImagePair& pair,
                       FlowPreset preset);

/// A run is the next frame. The frames are played forwards and backwards, for as long as it takes.
Workload slam_workload(const Device& device, const SlamInput& input);

Workload needles_workload(const Device& device, const FlowView& field);

}  // namespace saccade::cli
