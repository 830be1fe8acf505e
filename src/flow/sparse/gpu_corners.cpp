// The corners' workspace and launches on a GPU.
#include <algorithm>

#include "flow/sparse/corner_choice.hpp"
#include "flow/sparse/engines.hpp"
#include "flow/sparse/kernels/corners.h"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

extern const Program kCornerProgram;

namespace {

constexpr Shape kOverTiles{4096, kMaxGroupSize};
constexpr Shape kOverPeaks{512, kMaxGroupSize};
constexpr int kSpacingLaunches = 2;
// In pixels. Beyond it, each peak has so many neighbours that the host spaces them sooner.
constexpr float kMaxDeviceSpacing = 32;

/// The most corners that an image can have. Each has a disc of half the spacing to itself.
int room_for(const CornerParams& params, int squares) {
  const double side = std::max(params.spacing, 1.0F);
  const double discs = (params.width / side + 1) * (params.height / side + 1) / 0.78;
  return static_cast<int>(std::min<double>({discs, 1.0 * squares, 1.0 * params.max_corners}));
}

class GpuCorners final : public CornerEngine {
 public:
  explicit GpuCorners(const Device& device) : stream_(DeviceContext::of(device)->gpu()) {
    for (Plan* plan : {&whole_plan_, &peaks_plan_}) {
      plan->upload(run_buffer_, &run_);
      plan->lend_pieces(pixels_, &pieces_);
      plan->launch_looping(SACCADE_KERNEL(kCornerProgram, find_peaks), kOverTiles, run_buffer_,
                           pixels_, squares_, states_, listed_, bins_);
      plan->download(&outcome_, run_buffer_);
    }
    for (int launch = 1; launch <= kSpacingLaunches; ++launch) {
      whole_plan_.launch_looping(SACCADE_KERNEL(kCornerProgram, space_peaks), kOverPeaks,
                                 run_buffer_, launch == kSpacingLaunches ? 1 : 0, squares_, listed_,
                                 states_, bins_, links_);
    }
    whole_plan_.launch_looping(SACCADE_KERNEL(kCornerProgram, rank_peaks), kOverPeaks, run_buffer_,
                               listed_, states_, bins_, links_, corners_);
    whole_plan_.download_bytes(&corner_bytes_, corners_);
  }

  std::vector<Point2> detect(const CornerParams& params, const GreyView& image,
                             const GreyView& mask) override {
    const int area = divide_up(image.width * image.height, 16) * 16;
    const bool has_mask = mask.data != nullptr;
    pieces_.assign({{rows_of(image)}});
    if (has_mask) pieces_.push_back({rows_of(mask), static_cast<std::size_t>(area)});
    run_ = {params, has_mask ? area : -1};
    const int squares = divide_up(image.width, 2) * divide_up(image.height, 2);
    std::vector<Point2> corners(room_for(params, squares));
    corner_bytes_ = std::as_writable_bytes(std::span(corners));
    pixels_.grow(pieces_.size() * area);
    squares_.grow(squares);
    states_.grow(squares);
    listed_.grow(squares);
    links_.grow(squares);
    corners_.grow(2 * corners.size());

    const bool is_spaced_here = params.spacing <= kMaxDeviceSpacing;
    (is_spaced_here ? whole_plan_ : peaks_plan_).run();
    // A long chain of ever stronger neighbours may be left undecided.
    if (!is_spaced_here || outcome_.undecided > 0)
      return choose_corners(params, listed_.read(outcome_.peaks),
                            bits_to_float(outcome_.highest_bits));
    corners.resize(outcome_.kept);
    return corners;
  }

 private:
  Stream stream_;
  CornerRun run_{};
  CornerRun outcome_{};
  std::vector<Piece> pieces_;
  std::span<std::byte> corner_bytes_;
  Buffer<CornerRun> run_buffer_{stream_};
  Buffer<uchar> pixels_{stream_};
  Buffer<Peak2x2> squares_{stream_};
  Buffer<int> states_{stream_};
  Buffer<Peak2x2> listed_{stream_};
  Buffer<int> bins_{stream_, 2 * kCornerBins};
  Buffer<int> links_{stream_};
  Buffer<float> corners_{stream_, 1, NewRoom::zeroed};
  Plan whole_plan_{stream_};
  Plan peaks_plan_{stream_};
};

}  // namespace

std::unique_ptr<CornerEngine> make_gpu_corners(const Device& device) {
  return std::make_unique<GpuCorners>(device);
}

}  // namespace saccade::detail
