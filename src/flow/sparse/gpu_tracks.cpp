// Lucas-Kanade's workspace and launches on a GPU.
#include <algorithm>
#include <bit>

#include "flow/sparse/engines.hpp"
#include "flow/sparse/kernels/tracks.h"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

extern const Program kTrackProgram;

namespace {

constexpr Shape kOverLevel{1024, kMaxGroupSize};
constexpr Shape kOverPoints{4096, kTeamSize};

class GpuTracks final : public TrackEngine {
 public:
  GpuTracks(const Device& device, int max_levels) : stream_(DeviceContext::of(device)->gpu()) {
    plan_.upload(run_buffer_, &run_);
    plan_.upload_rows(starts_, &start_rows_);
    plan_.upload_pieces(pyramids_, &frames_);
    for (int level = 1; level < max_levels; ++level) {
      plan_.launch_looping(SACCADE_KERNEL(kTrackProgram, halve_level),
                           {std::max(kOverLevel.groups >> (level - 1), 1), kOverLevel.items},
                           run_buffer_, level, pyramids_);
    }
    plan_.launch_looping(SACCADE_KERNEL(kTrackProgram, follow_points), kOverPoints, run_buffer_,
                         pyramids_, starts_, ends_);
    plan_.download_bytes(&end_bytes_, ends_);
  }

  void track(const PointTrackParams& params, const GreyView* first, const GreyView& second,
             std::span<const TrackStart> starts, std::span<TrackEnd> ends) override {
    run_ = {params, static_cast<int>(starts.size()), first != nullptr ? 2 : 1};
    int bytes = 0;
    for (const int frame : {latest_, 1 - latest_}) {
      for (int level = 0; level < params.levels; ++level) {
        run_.starts[frame][level] = bytes;
        bytes += divide_up((params.width >> level) * (params.height >> level), 16) * 16;
      }
    }
    pyramids_.grow(bytes);
    starts_.grow(std::bit_ceil(starts.size()));
    ends_.grow(std::bit_ceil(starts.size()));
    frames_.assign({{rows_of(second), static_cast<std::size_t>(run_.starts[1][0])}});
    if (first != nullptr)
      frames_.push_back({rows_of(*first), static_cast<std::size_t>(run_.starts[0][0])});
    start_rows_ = {starts.data(), starts.size_bytes()};
    end_bytes_ = std::as_writable_bytes(ends);
    plan_.run();
    latest_ = 1 - latest_;
  }

  void drop_second_frame() override { latest_ = 1 - latest_; }

 private:
  Stream stream_;
  int latest_ = 0;  ///< The half of the buffer that has the last call's second frame.
  TrackRun run_{};
  std::vector<Piece> frames_;
  Rows start_rows_;
  std::span<std::byte> end_bytes_;
  Buffer<TrackRun> run_buffer_{stream_};
  Buffer<uchar> pyramids_{stream_};
  Buffer<TrackStart> starts_{stream_};
  Buffer<TrackEnd> ends_{stream_};
  Plan plan_{stream_};
};

}  // namespace

std::unique_ptr<TrackEngine> make_gpu_tracks(const Device& device, int max_levels) {
  return std::make_unique<GpuTracks>(device, max_levels);
}

}  // namespace saccade::detail
