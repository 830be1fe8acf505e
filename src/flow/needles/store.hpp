// The memory behind Needles.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "flow/needles/kernels/needle_maths.h"
#include "runtime/buffer.hpp"
#include "saccade/needles.hpp"

namespace saccade::detail {

/// One result, laid out as needle_maths.h says. Call prepare, fill on_gpu() or on_host(), and then
/// publish.
class NeedleStore {
 public:
  /// The CPU back end has no stream.
  NeedleStore(const std::optional<Stream>& stream, Backend backend) : backend_(backend) {
    if (stream) on_gpu_.emplace(*stream, 1, NewRoom::zeroed);
  }

  static Needles publish(std::shared_ptr<NeedleStore> store);

  /// Makes room for a new result. No Needles may hold the store.
  void prepare(const NeedleParams& params);

  [[nodiscard]] const NeedleParams& params() const { return params_; }
  [[nodiscard]] int cells() const { return params_.columns * params_.rows; }
  [[nodiscard]] const Buffer<float>& on_gpu() const { return *on_gpu_; }
  /// Fetches the result the first time. Any thread may call it.
  float* on_host();
  /// Returns the result in CUDA memory on that back end, and otherwise in the host's.
  const float* on_device();

 private:
  Backend backend_;
  std::optional<Buffer<float>> on_gpu_;
  NeedleParams params_{};
  std::mutex mutex_;
  std::vector<float> on_host_;
  bool is_on_host_ = false;
};

}  // namespace saccade::detail
