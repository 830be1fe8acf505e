// The distance transform's workspace and launches on a GPU.
#include "distance/engine.hpp"
#include "runtime/device_context.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

extern const Program kDistanceProgram;

namespace {

constexpr Shape kOverLines{4096, kMinGroupSize};
constexpr Shape kOverCells{4096, kMaxGroupSize};

class GpuDistances final : public DistanceEngine {
 public:
  explicit GpuDistances(const Device& device)
      : stream_(DeviceContext::of(device)->gpu()),
        has_addresses_(device.backend() == Backend::cuda) {
    transform_.upload(params_buffer_, &params_);
    transform_.lend_rows(cells_, &cell_rows_);
    transform_.launch_looping(SACCADE_KERNEL(kDistanceProgram, distance_along_z), kOverLines,
                              params_buffer_, cells_, along_z_);
    transform_.launch_looping(SACCADE_KERNEL(kDistanceProgram, distance_along_y), kOverCells,
                              params_buffer_, along_z_, along_y_);
    transform_.launch_looping(SACCADE_KERNEL(kDistanceProgram, distance_along_x), kOverCells,
                              params_buffer_, cells_, along_y_, metres_);
    sampling_.upload(params_buffer_, &params_);
    sampling_.upload_rows(points_, &point_rows_);
    sampling_.launch_looping(SACCADE_KERNEL(kDistanceProgram, sample_distances), kOverCells,
                             params_buffer_, metres_, points_, samples_);
    sampling_.download_bytes(&sample_bytes_, samples_);
  }

  void compute(const DistanceParams& params, std::span<const std::int8_t> cells) override {
    if (metres_.storage()->memory.use_count() > 1)
      metres_.share(Buffer<float>(stream_, cells.size()));
    params_ = params;
    cell_rows_ = {cells.data(), cells.size()};
    cells_.grow(cells.size());
    along_z_.grow(cells.size());
    along_y_.grow(cells.size());
    metres_.grow(cells.size());
    transform_.run();
  }

  void read(std::span<float> metres) override { metres_.read_into(metres); }

  std::shared_ptr<const float> share() override {
    return has_addresses_ ? std::static_pointer_cast<const float>(metres_.storage()->memory)
                          : nullptr;
  }

  void sample(std::span<const Vec3> points, std::span<DistanceSample> samples) override {
    params_.points = static_cast<int>(points.size());
    point_rows_ = {points.data(), points.size_bytes()};
    sample_bytes_ = std::as_writable_bytes(samples);
    points_.grow(points.size());
    samples_.grow(points.size());
    sampling_.run();
  }

 private:
  Stream stream_;
  bool has_addresses_;
  DistanceParams params_{};
  Rows cell_rows_;
  Rows point_rows_;
  std::span<std::byte> sample_bytes_;
  Buffer<DistanceParams> params_buffer_{stream_};
  Buffer<signed char> cells_{stream_};
  Buffer<int> along_z_{stream_};
  Buffer<int> along_y_{stream_};
  Buffer<float> metres_{stream_};
  Buffer<Point> points_{stream_};
  Buffer<DistanceValue> samples_{stream_};
  Plan transform_{stream_};
  Plan sampling_{stream_};
};

}  // namespace

std::unique_ptr<DistanceEngine> make_gpu_distances(const Device& device) {
  return std::make_unique<GpuDistances>(device);
}

}  // namespace saccade::detail
