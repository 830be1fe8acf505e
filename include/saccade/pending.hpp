// The result of a call that is still at work.
#pragma once

#include <chrono>
#include <future>
#include <utility>

namespace saccade {

/// What a job's submit() gives. The call's input must stay as it is until wait() has returned or
/// thrown, or this has been destroyed, which waits too. It may outlive the object that made it.
template <class Result>
class Pending {
 public:
  explicit Pending(std::shared_future<Result> future) : future_(std::move(future)) {}
  Pending(Pending&& other) noexcept = default;
  Pending& operator=(Pending&& other) noexcept {
    const Pending old(std::exchange(future_, std::move(other.future_)));
    return *this;
  }
  ~Pending() {
    if (future_.valid()) future_.wait();
  }

  /// Whether wait() would return at once.
  [[nodiscard]] bool ready() const {
    return future_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  /// Gives the result, or throws what the call threw. It may be called again.
  Result wait() const {
    return future_.get();
  }  // NOLINT(modernize-use-nodiscard): it may only wait.

 private:
  std::shared_future<Result> future_;
};

}  // namespace saccade
