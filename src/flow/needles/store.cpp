#include "flow/needles/store.hpp"

namespace saccade {
namespace detail {

Needles NeedleStore::publish(std::shared_ptr<NeedleStore> store) {
  Needles needles;
  needles.store_ = std::move(store);
  return needles;
}

void NeedleStore::prepare(const NeedleParams& params) {
  const std::lock_guard lock(mutex_);
  params_ = params;
  is_on_host_ = false;
  if (on_gpu_) on_gpu_->grow(needle_result_size(cells()));
}

float* NeedleStore::on_host() {
  const std::lock_guard lock(mutex_);
  if (!is_on_host_) {
    on_host_.resize(needle_result_size(cells()));
    if (on_gpu_) on_gpu_->read_into(std::span(on_host_));
    is_on_host_ = true;
  }
  return on_host_.data();
}

const float* NeedleStore::on_device() {
  return backend_ == Backend::cuda ? static_cast<const float*>(on_gpu_->storage()->memory.get())
                                   : on_host();
}

}  // namespace detail

namespace {

const Vec3* triples(const float* result, int start) {
  return reinterpret_cast<const Vec3*>(result + start);
}

}  // namespace

int Needles::columns() const { return store_ ? store_->params().columns : 0; }
int Needles::rows() const { return store_ ? store_->params().rows : 0; }
int Needles::cell_size() const { return store_ ? store_->params().cell_size : 0; }
float Needles::max_flow() const { return store_ ? store_->on_host()[0] : 0; }

std::span<const FlowVector> Needles::means() const {
  if (!store_) return {};
  return {reinterpret_cast<const FlowVector*>(store_->on_host() + detail::kNeedleMeansStart),
          static_cast<std::size_t>(store_->cells())};
}

std::span<const Vec3> Needles::vertices() const {
  if (!store_) return {};
  return {triples(store_->on_host(), detail::needle_vertices_start(store_->cells())),
          static_cast<std::size_t>(detail::kNeedleVertices) * store_->cells()};
}

// The colours follow the vertices.
std::span<const Vec3> Needles::colors() const {
  const std::span<const Vec3> before = vertices();
  return {before.data() + before.size(), before.size()};
}

const Vec3* Needles::device_vertices() const {
  return store_ ? triples(store_->on_device(), detail::needle_vertices_start(store_->cells()))
                : nullptr;
}

const Vec3* Needles::device_colors() const {
  return store_ ? triples(store_->on_device(), detail::needle_colors_start(store_->cells()))
                : nullptr;
}

}  // namespace saccade
