// The storage behind a FlowField.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "runtime/buffer.hpp"
#include "saccade/flow.hpp"

namespace saccade::detail {

/// A field and its mask, on the device that made them. The host's copies are made when first asked
/// for, from any thread.
class FieldStore {
 public:
  /// `stream` is null on the CPU back end, which writes the host's memory itself.
  FieldStore(Device device, const Stream* stream, int width, int height, bool has_validity);

  /// Null for an empty field.
  static FieldStore* of(const FlowField& field) { return field.store_.get(); }
  /// Hands out a store that was just filled, and that no handle holds.
  static FlowField publish(std::shared_ptr<FieldStore> store);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }

  /// These exist on a GPU only. They hold each pixel's u and v, row by row, and its byte of the
  /// mask.
  [[nodiscard]] const Buffer<float>& gpu_vectors() const { return *vectors_.on_gpu; }
  [[nodiscard]] const Buffer<std::uint8_t>& gpu_validity() const { return *validity_.on_gpu; }

  [[nodiscard]] FlowVector* host_vectors();
  /// Null if there is no mask.
  [[nodiscard]] std::uint8_t* host_validity();

 private:
  template <class T>
  struct Mirror {
    std::size_t size = 0;
    std::optional<Buffer<T>> on_gpu;
    std::shared_ptr<void> on_host;
    bool fetched = false;
  };

  template <class T>
  T* fetch(Mirror<T>& mirror);

  Device device_;
  int width_;
  int height_;
  std::mutex mutex_;
  Mirror<float> vectors_;
  Mirror<std::uint8_t> validity_;
};

}  // namespace saccade::detail
