// Times what `saccade slam` does with its defaults, from depth PNGs to its three files.
#include "saccade/scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <system_error>

#include "bench/job.hpp"
#include "bench/slam_input.hpp"
#include "commands/scan_report.hpp"
#include "common/console.hpp"
#include "platform/output_file.hpp"
#include "platform/outputs.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

constexpr std::size_t kRenderedFrames = 100;
/// A GPU needs the longer run for start-up not to count.
constexpr std::size_t kCpuFrames = 200;
constexpr std::size_t kGpuFrames = 3000;

/// The room's frames as PNGs, listed forwards and backwards, in a folder that goes with the object.
class SweptRecording {
 public:
  explicit SweptRecording(const Device& host) : input_(generate_room(host, kRenderedFrames)) {
    save_input(host, input_, folder_.path);
    constexpr std::size_t kPeriod = 2 * (kRenderedFrames - 1);
    detail::OutputFile list(folder_.path / "depth.txt");
    Trajectory truth;
    for (std::size_t time = 0; time < kGpuFrames; ++time) {
      const std::size_t frame = std::min(time % kPeriod, kPeriod - time % kPeriod);
      list.write(fmt::format("{} depth/{:06}.png\n", time, frame));
      truth.push_back({static_cast<double>(time), input_.truth[frame].world_from_camera});
    }
    list.commit();
    write_trajectory(folder_.path / "groundtruth.txt", truth);
  }

  [[nodiscard]] Json measure(const Device& device) const {
    const std::size_t frames = device.backend() == Backend::cpu ? kCpuFrames : kGpuFrames;
    const ScanResult result =
        scan(device, folder_.path,
             {.output = folder_.path / "out",
              .sequence = {.depth_scale = input_.depth_scale, .frames = {.end = frames}},
              .on_warning = print_warning});
    const auto& [start, running, save, refine] = result.seconds;
    return {{"milliseconds", result.milliseconds},
            {"per_second", result.frames / (start + running + refine + save)},
            {"frames_per_second", frames_per_second(result)},
            {"frames", result.frames},
            {"tracked", result.tracked},
            {"ate_rmse", result.ate.value_or(TrajectoryError{NAN}).rmse}};
  }

 private:
  struct Folder {
    std::filesystem::path path = detail::make_temporary_folder("saccade-bench");
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  };

  SlamInput input_;
  Folder folder_;
};

}  // namespace

void bench_scan(const AddCase& add, BenchImages /*images*/) {
  std::optional<SweptRecording> recording;
  add({"generated room, PNGs to mesh", [&](const Device& device) {
         return (recording ? *recording : recording.emplace(device)).measure(device);
       }});
}

}  // namespace saccade::cli
