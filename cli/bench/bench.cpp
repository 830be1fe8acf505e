// `saccade bench`: this machine's time beside accuracy. benchmarks/compare.py adds the peers.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "bench/job.hpp"
#include "bench/slam.hpp"
#include "bench/table.hpp"
#include "common/command.hpp"
#include "common/files.hpp"
#include "common/optional_parts.hpp"
#include "platform/file.hpp"
#include "saccade/sequence.hpp"

namespace saccade::cli {
namespace {

constexpr std::size_t kRoomFrames = 300;
/// Frames are held in memory, and for a GPU twice: these take 12 GB at 640x480.
constexpr std::size_t kMaxFrames = 10'000;

struct Job {
  const char* name;
  void (*add_cases)(const AddCase& add, BenchImages images);
  bool uses_images = false;
  bool is_built = true;
  bool is_long = false;  ///< It then runs only if --jobs names it.
};

/// All but SLAM, which has inputs and flags of its own.
const std::vector<Job> kJobs{
    {"scan", needing_fusion(bench_scan), /*uses_images=*/false, kWithFusion},
    {"orb", bench_orb, /*uses_images=*/true},
    {"surf", bench_surf, /*uses_images=*/true, kWithSurf},
    {"sift", bench_sift, /*uses_images=*/true},
    {"match", bench_match},
    {"homography", bench_homography},
    {"register", bench_registration, /*uses_images=*/true},
    {"stitch", bench_stitching},
    {"corners", bench_corners, /*uses_images=*/true},
    {"track", bench_tracks, /*uses_images=*/true},
    {"pose", bench_pose},
    {"stereo", bench_stereo},
    {"odometry", bench_odometry},
    {.name = "drive", .add_cases = bench_drive, .is_long = true},
    {"distance", bench_distance},
    {"needles", bench_needles, /*uses_images=*/true},
    {"flow", bench_flow, /*uses_images=*/true},
    {.name = "overlap", .add_cases = bench_overlap, .uses_images = true, .is_long = true},
};

/// These read what SLAM reads. They are long, so they run only if --jobs names them.
struct DepthJob {
  const char* name;
  void (*add_cases)(const AddCase& add, const SlamInput& input, bool with_stage_times);
  bool uses_color = false;
};

const std::vector<DepthJob> kDepthJobs{{"color", needing_fusion(bench_color), /*uses_color=*/true},
                                       {"kfusion", needing_fusion(bench_kfusion)},
                                       {"mesh", needing_fusion(bench_mesh)},
                                       {"moving", needing_fusion(bench_moving)},
                                       {"eight", needing_fusion(bench_eight_scans)},
                                       {"reduction", needing_fusion(bench_reduction)}};

struct BenchRequest {
  std::vector<std::string> jobs;
  std::vector<std::pair<std::string, std::string>> images;
  std::vector<std::string> recordings;
  std::optional<std::size_t> frames;
  bool no_room = false;
  bool stage_times = false;
  std::optional<std::string> output;
  std::optional<std::string> saved_inputs;
};

class Bench {
 public:
  Bench(const Device& chosen, BenchRequest request)
      : request_(std::move(request)), devices_{chosen} {}

  /// Adds the first device that `auto` would take of each other back end.
  void add_other_backends() {
    const auto has = [&](Backend backend) {
      return std::ranges::count(devices_, backend, &Device::backend) > 0;
    };
    for (const DeviceInfo& info : list_devices()) {
      if (has(info.backend)) {
        continue;
      }
      if (info.note.empty()) {
        devices_.emplace_back(DeviceOptions{info.backend, info.index, devices_.front().threads()});
      } else {
        left_out_.push_back({{"backend", to_string(info.backend)}, {"reason", info.note}});
      }
    }
  }

  Report run() {
    check_request();
    std::vector<ImagePair> images;
    images.reserve(request_.images.size());
    for (const auto& [a, b] : request_.images) {
      images.push_back(load_pair(a, b));
    }
    for (const bool with_color : {false, true}) {
      if (wants_depth(with_color)) {
        measure_recordings(with_color);
      }
    }
    if (!request_.no_room && wants_images()) {
      images.insert(images.begin(), {generate_pair(640, 480), generate_pair(1920, 1080)});
    }
    for (const Job& job : kJobs) {
      if (wants(job.name)) {
        job.add_cases([&](const BenchCase& next) { measure(job.name, next); }, images);
      }
    }
    if (rows_.empty() && !inputs_.empty()) {
      throw InvalidArgument("the reduction's shape is a GPU's; give --backend cuda or opencl");
    }
    if (rows_.empty()) {
      throw InvalidArgument("--no-room leaves nothing to measure; name a recording or images too");
    }

    Report report{.milliseconds = rows_.front().at("milliseconds").number(),
                  .json = {{"rows", Json::array(rows_)},
                           {"inputs", Json::array(inputs_)},
                           {"not_measured", Json::array(left_out_)}},
                  .text = to_markdown(rows_)};
    for (const Json& entry : left_out_) {
      report.text += fmt::format("\nNot measured: {}: {}\n", entry.at("backend").text(),
                                 escape_markdown(entry.at("reason").text()));
    }
    write("bench.md", report.text);
    write("bench.json", report.json.dump(2) + '\n');
    return report;
  }

 private:
  /// Without --jobs, inputs that are named choose the jobs that read them.
  [[nodiscard]] bool wants(std::string_view name) const {
    if (!request_.jobs.empty()) {
      return std::ranges::count(request_.jobs, name) > 0;
    }
    const bool names_inputs = !request_.recordings.empty() || !request_.images.empty();
    if (name == "slam") {
      return names_inputs ? !request_.recordings.empty() : kWithFusion && !request_.no_room;
    }
    const Job& job = *std::ranges::find(kJobs, name, &Job::name);
    return job.is_built && !job.is_long &&
           (names_inputs ? !request_.images.empty() && job.uses_images : !request_.no_room);
  }

  [[nodiscard]] bool names(const DepthJob& job, bool with_color) const {
    return job.uses_color == with_color && std::ranges::count(request_.jobs, job.name) > 0;
  }

  [[nodiscard]] bool wants_depth(bool with_color) const {
    return (!with_color && wants("slam")) ||
           std::ranges::any_of(kDepthJobs,
                               [&](const DepthJob& job) { return names(job, with_color); });
  }

  [[nodiscard]] bool wants_images() const {
    return std::ranges::any_of(kJobs,
                               [&](const Job& job) { return job.uses_images && wants(job.name); });
  }

  /// Finds a slip in the arguments before the first measurement, not after it.
  void check_request() const {
    if (!request_.recordings.empty() && !wants_depth(false) && !wants_depth(true)) {
      throw InvalidArgument(
          "only slam reads recordings, as do kfusion, mesh and reduction; --jobs has none");
    }
    if (!request_.images.empty() && !wants_images()) {
      throw InvalidArgument("none of the jobs in --jobs reads --images");
    }
    for (const std::string& recording : request_.recordings) {
      const std::size_t frames = open_sequence(recording).size();
      if (frames <= kUntimedFrames) {
        throw detail::file_error(recording, "it has {} frames; the first {} are only a warm-up",
                                 frames, kUntimedFrames);
      }
      if (frames > kMaxFrames && !request_.frames) {
        throw detail::file_error<LimitExceeded>(
            recording, "it has {} frames, and at most {} are held in memory; give --frames", frames,
            kMaxFrames);
      }
    }
    if (request_.output) {
      make_output_folder(*request_.output);
    }
    if (request_.saved_inputs) {
      make_output_folder(*request_.saved_inputs);
      if (!std::filesystem::is_empty(*request_.saved_inputs)) {
        throw detail::file_error(*request_.saved_inputs,
                                 "--save-inputs needs an empty folder, or old files would stay");
      }
    }
  }

  void measure_recordings(bool with_color) {
    const Device& chosen = devices_.front();
    const auto add = [&](const SlamInput& input) {
      if (!with_color && wants("slam")) {
        measure("slam", needing_fusion(slam_case)(chosen, input, request_.stage_times));
      }
      for (const DepthJob& job : kDepthJobs) {
        if (names(job, with_color)) {
          job.add_cases([&](const BenchCase& next) { measure(job.name, next); }, input,
                        request_.stage_times);
        }
      }
    };
    if (!request_.no_room) {
      add(generate_room(chosen, request_.frames.value_or(kRoomFrames), with_color));
    }
    for (const std::string& recording : request_.recordings) {
      add(load_recording(chosen, recording, request_.frames.value_or(kMaxFrames), with_color));
    }
  }

  void measure(std::string_view job, const BenchCase& next) {
    for (const Device& device : devices_) {
      Json row{{"job", job},
               {"input", next.input},
               {"input_index", inputs_.size()},
               {"backend", to_string(device.backend())},
               {"device", device.name()},
               {"threads", device.threads()}};
      if (const Json measured = next.measure(device); !measured.is_null()) {
        row.update(measured);
        rows_.push_back(row);
      }
    }
    Json input{{"job", job}, {"name", next.input}};
    if (request_.saved_inputs && next.save) {
      const auto folder =
          std::filesystem::path(*request_.saved_inputs) / std::to_string(inputs_.size());
      make_output_folder(folder);
      input.update(next.save(folder));
    }
    inputs_.push_back(input);
  }

  void write(const char* name, const std::string& text) const {
    if (request_.output) write_file(std::filesystem::path(*request_.output) / name, text);
  }

  BenchRequest request_;
  std::vector<Device> devices_;
  std::vector<Json> rows_;
  std::vector<Json> inputs_;
  std::vector<Json> left_out_;
};

}  // namespace

Run define_bench(const Flags& flags) {
  const auto request = std::make_shared<BenchRequest>();
  flags.set_footer("Without --backend it measures each back end that has a device.");
  flags.arguments("SEQUENCE", "Recordings to measure, after the room", request->recordings);
  std::vector<std::string> job_names{"slam"};
  for (const DepthJob& job : kDepthJobs) {
    job_names.emplace_back(job.name);
  }
  for (const Job& job : kJobs) {
    job_names.emplace_back(job.name);
  }
  flags.choices("--jobs",
                "By default those that read the inputs named, or all; kfusion, mesh and "
                "reduction run only if named",
                job_names, request->jobs);
  flags.pairs("--images", "A B", "Two views of one scene; give it for each pair", request->images);
  flags.add_if_not_empty("-o,--output", "DIR", "Also write bench.md and bench.json there",
                         [request](const std::string& text) { request->output = text; });
  flags.add_c_integer(
      "--frames", "N",
      fmt::format("Of each input; by default {} of the room and all of a recording", kRoomFrames),
      [request](int frames) { request->frames = frames; }, kUntimedFrames + 1, kMaxFrames);
  flags.toggle("--no-room", "Leave out the generated room and its images", request->no_room);
  flags.toggle("--stage-times", "Time each stage, in a pass of its own", request->stage_times);
  flags.add_if_not_empty("--save-inputs", "DIR",
                         "Write each input and its truth to DIR/0, DIR/1 and so on, for peers",
                         [request](const std::string& text) { request->saved_inputs = text; });
  return [request, flags](const Device& device) {
    Bench bench(device, *request);
    if (!flags.given("--backend")) {
      bench.add_other_backends();
    }
    return bench.run();
  };
}

}  // namespace saccade::cli
