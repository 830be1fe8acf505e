// A job's GPU work, recorded once and replayed with one submission and one wait.
#pragma once

#include <memory>
#include <span>
#include <type_traits>

#include "runtime/buffer.hpp"
#include "runtime/gpu.hpp"

/// Names a kernel for Plan::launch, with the signature that its own source gives it.
#define SACCADE_KERNEL(program, function) \
  ::saccade::detail::Kernel<decltype(function)> { &(program), #function }

namespace saccade::detail {

template <class Signature>
struct Kernel {
  const Program* program;
  const char* name;
};

/// What the host passes for a kernel's parameter: a Buffer for a pointer, else the value.
template <class Parameter>
using HostArgument =
    std::conditional_t<std::is_pointer_v<Parameter>,
                       Buffer<std::remove_cv_t<std::remove_pointer_t<Parameter>>>, Parameter>;

/// Record the steps first, and then call run() any number of times. A run does all uploads, then
/// the launches in order, then all downloads. Shapes and plain arguments are frozen, so whatever
/// changes between runs goes through an upload.
class Plan {
 public:
  explicit Plan(Stream stream) : stream_(std::move(stream)) {}
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  /// Each run copies what `from` then holds.
  template <class T>
  void upload(const Buffer<T>& to, const T* from) {
    steps_.uploads.push_back({to.storage(), nullptr, {from, sizeof(T)}});
  }

  /// Each run copies the rows that `from` then describes.
  template <class T>
  void upload_rows(const Buffer<T>& to, const Rows* from) {
    steps_.uploads.push_back({to.storage(), from, {}});
  }

  /// Each run copies the pieces, at most kMaxPieces, that `from` then lists.
  template <class T>
  void upload_pieces(const Buffer<T>& to, const std::vector<Piece>* from) {
    steps_.gathers.push_back({to.storage(), from});
  }

  /// These two are the same, but a GPU that shares the host's memory may read the rows where they
  /// are. Until the next upload or Buffer::end_loan(), only kernels may use the buffer, only to
  /// read, and only while the rows last.
  template <class T>
  void lend_rows(const Buffer<T>& to, const Rows* from) {
    steps_.uploads.push_back({to.storage(), from, {}, true});
  }
  template <class T>
  void lend_pieces(const Buffer<T>& to, const std::vector<Piece>* from) {
    steps_.gathers.push_back({to.storage(), from, true});
  }

  template <class... Parameters>
  void launch(Kernel<void(Parameters...)> kernel, Shape shape,
              const HostArgument<Parameters>&... arguments) {
    steps_.launches.push_back({kernel.program, kernel.name, shape, {argument(arguments)...}});
  }

  /// For a kernel that loops over its work: a small device gets fewer groups than `most`.
  template <class... Parameters>
  void launch_looping(Kernel<void(Parameters...)> kernel, Shape most,
                      const HostArgument<Parameters>&... arguments) {
    constexpr int kItemsPerComputeUnit = 2048;
    const int enough = stream_.gpu->compute_units() * (kItemsPerComputeUnit / most.items);
    launch(kernel, {std::min(most.groups, enough), most.items}, arguments...);
  }

  /// Each run ends with the buffer's first element in `to`.
  template <class T>
  void download(T* to, const Buffer<T>& from) {
    steps_.downloads.push_back({from.storage(), nullptr, std::as_writable_bytes(std::span(to, 1))});
  }

  /// Each run fills the host memory that `to` then describes from the buffer's start. Pinned
  /// memory saves a copy.
  template <class T>
  void download_bytes(const std::span<std::byte>* to, const Buffer<T>& from) {
    steps_.downloads.push_back({from.storage(), to, {}});
  }

  /// Nothing may be recorded after the first run.
  void run();

 private:
  template <class T>
  static Steps::Argument argument(const Buffer<T>& buffer) {
    return {buffer.storage(), {}};
  }

  template <class T>
  static Steps::Argument argument(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return {nullptr, {bytes.begin(), bytes.end()}};
  }

  [[nodiscard]] long sum_of_buffer_versions() const;

  Stream stream_;
  Steps steps_;
  std::unique_ptr<Executable> executable_;
  long prepared_versions_ = 0;
};

}  // namespace saccade::detail
