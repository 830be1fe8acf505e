#include "flow/needles/gpu_needles.hpp"

#include "flow/needles/kernels/needles.h"

namespace saccade::detail {

extern const Program kNeedlesProgram;

namespace {

// Each shape has about one work-item for each unit of work in a 1080p field.
constexpr Shape kAveragingShape{536, kMaxGroupSize};
constexpr Shape kLayoutShape{192, kMaxGroupSize};

}  // namespace

GpuNeedles::GpuNeedles(const Stream& stream, const Buffer<float>& result)
    : gpu_(stream.gpu),
      params_buffer_(stream),
      copy_(stream),
      shared_(stream),
      copying_(stream),
      in_place_(stream) {
  copying_.upload_rows(copy_, &to_copy_);
  record(copying_, copy_, result);
  record(in_place_, shared_, result);
}

void GpuNeedles::record(Plan& plan, const Buffer<float>& field, const Buffer<float>& result) {
  plan.upload(params_buffer_, &params_);
  plan.launch_looping(SACCADE_KERNEL(kNeedlesProgram, average_cells), kAveragingShape,
                      params_buffer_, field, result);
  plan.launch_looping(SACCADE_KERNEL(kNeedlesProgram, lay_out_needles), kLayoutShape,
                      params_buffer_, result);
}

void GpuNeedles::run(const NeedleParams& params, const Rows& field) {
  params_ = params;
  // Copying a field that is on the GPU already would take longer than the job.
  if (const std::uint64_t address = gpu_->address_in_place(field); address != 0) {
    params_.address_low = static_cast<uint>(address);
    params_.address_high = static_cast<uint>(address >> 32U);
    in_place_.run();
  } else {
    params_.row_floats = field.row_bytes / sizeof(float);
    to_copy_ = field;
    copy_.grow(field.bytes() / sizeof(float));
    copying_.run();
  }
}

void GpuNeedles::run(const NeedleParams& params, const Buffer<float>& field) {
  params_ = params;
  shared_.share(field);
  in_place_.run();
}

}  // namespace saccade::detail
