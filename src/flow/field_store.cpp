#include "flow/field_store.hpp"

#include <fmt/core.h>

#include "saccade/error.hpp"

namespace saccade {
namespace detail {

FieldStore::FieldStore(Device device, const Stream* stream, int width, int height,
                       bool has_validity)
    : device_(std::move(device)), width_(width), height_(height) {
  const std::size_t pixels = static_cast<std::size_t>(width) * height;
  vectors_.size = 2 * pixels;
  validity_.size = has_validity ? pixels : 0;
  if (stream != nullptr) {
    vectors_.on_gpu.emplace(*stream, vectors_.size);
    validity_.on_gpu.emplace(*stream, validity_.size);
  }
}

FlowField FieldStore::publish(std::shared_ptr<FieldStore> store) {
  store->vectors_.fetched = false;
  store->validity_.fetched = false;
  FlowField field;
  field.store_ = std::move(store);
  return field;
}

template <class T>
T* FieldStore::fetch(Mirror<T>& mirror) {
  if (mirror.size == 0) return nullptr;
  const std::lock_guard lock(mutex_);
  if (!mirror.on_host) mirror.on_host = device_.allocate_pinned(mirror.size * sizeof(T));
  auto* values = static_cast<T*>(mirror.on_host.get());
  if (mirror.on_gpu && !mirror.fetched) mirror.on_gpu->read_into(std::span(values, mirror.size));
  mirror.fetched = true;
  return values;
}

FlowVector* FieldStore::host_vectors() { return reinterpret_cast<FlowVector*>(fetch(vectors_)); }

std::uint8_t* FieldStore::host_validity() { return fetch(validity_); }

}  // namespace detail

int FlowField::width() const { return empty() ? 0 : store_->width(); }

int FlowField::height() const { return empty() ? 0 : store_->height(); }

FlowView FlowField::view() const {
  return {empty() ? nullptr : store_->host_vectors(), width(), height()};
}

FlowView FlowField::device_view() const {
  if (empty() || store_->device().backend() != Backend::cuda) return view();
  return {static_cast<const FlowVector*>(store_->gpu_vectors().storage()->memory.get()), width(),
          height(), 0, Memory::cuda};
}

ImageView<std::uint8_t> FlowField::validity() const {
  const std::uint8_t* mask = empty() ? nullptr : store_->host_validity();
  if (mask == nullptr) return {};
  return {mask, width(), height()};
}

void FlowField::copy_to(FlowVector* data, int width, int height, std::size_t stride_bytes) const {
  if (data == nullptr || width != this->width() || height != this->height()) {
    throw InvalidArgument(fmt::format("the output array is {}x{}{}, but the field is {}x{}", width,
                                      height, data == nullptr ? " with no data" : "", this->width(),
                                      this->height()));
  }
  const std::size_t row_bytes = sizeof(FlowVector) * width;
  if (stride_bytes == 0) stride_bytes = row_bytes;
  if (stride_bytes < row_bytes) {
    throw InvalidArgument(fmt::format("the output array's stride is {} bytes; a row takes {}",
                                      stride_bytes, row_bytes));
  }
  const FlowVector* from = view().data;
  for (int y = 0; y < height; ++y, from += width) {
    std::memcpy(reinterpret_cast<std::byte*>(data) + y * stride_bytes, from, row_bytes);
  }
}

}  // namespace saccade
