// The public Matcher: checks its input, and hands it to the device's back end.
#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <string_view>

#include "core/limits.hpp"
#include "match/cpu_matcher.hpp"
#include "match/gpu_matcher.hpp"
#include "runtime/device_context.hpp"
#include "runtime/lanes.hpp"
#include "runtime/pinned_pool.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

std::string_view metric_name(Metric metric) {
  return metric == Metric::l2 ? "l2" : metric == Metric::hamming2 ? "hamming2" : "hamming";
}

void check_descriptors(const DescriptorView& set, std::string_view name, Backend backend) {
  if (set.count == 0) return;
  if (set.count < 0 || set.length < 1) {
    throw InvalidArgument(
        fmt::format("the {} set has {} descriptors of length {}; give a count of 0 or more and a "
                    "length of 1 or more",
                    name, set.count, set.length));
  }
  if (set.data == nullptr) {
    throw InvalidArgument(
        fmt::format("the {} set has {} descriptors, but its data is null", name, set.count));
  }
  if (set.count > kMaxDescriptors || set.length > kMaxDescriptorLength ||
      std::int64_t{set.count} * row_bytes(set) > kMaxDescriptorSetBytes) {
    throw LimitExceeded(fmt::format(
        "the {} set has {} descriptors of length {}; the limits are {} descriptors, a length of {} "
        "and {} MiB a set",
        name, set.count, set.length, kMaxDescriptors, kMaxDescriptorLength,
        kMaxDescriptorSetBytes >> 20U));
  }
  // A negative stride, cast, would be past the upper bound.
  if (row_stride(set) < static_cast<std::size_t>(row_bytes(set)) ||
      row_stride(set) > static_cast<std::size_t>(PTRDIFF_MAX / set.count)) {
    throw InvalidArgument(
        fmt::format("the {} set's stride is {} bytes; give 0 for packed rows, or at least {}", name,
                    static_cast<std::ptrdiff_t>(set.stride_bytes), row_bytes(set)));
  }
  if (set.metric == Metric::l2 &&
      (reinterpret_cast<std::uintptr_t>(set.data) | set.stride_bytes) % sizeof(float) != 0) {
    throw InvalidArgument(fmt::format(
        "the {} set holds floats, so its address and its stride of {} bytes must be multiples of 4",
        name, row_stride(set)));
  }
  if (set.signs != nullptr && set.metric != Metric::l2) {
    throw InvalidArgument(fmt::format("the {} set is {} and has signs, which only l2 takes", name,
                                      metric_name(set.metric)));
  }
  if (set.memory == Memory::cuda && backend != Backend::cuda) {
    throw InvalidArgument(
        fmt::format("the {} set is in CUDA memory, which the {} back end cannot read", name,
                    to_string(backend)));
  }
}

}  // namespace

MatchFilter make_match_filter(const MatcherOptions& options) {
  if (std::isnan(options.ratio) || options.ratio < 1.0F / kRatioOfOne || options.ratio > 1) {
    throw InvalidArgument(fmt::format(
        "ratio is {}; give 0.001 to 1, such as 0.8, or 1 for no ratio test", options.ratio));
  }
  return {static_cast<int>(std::lround(options.ratio * kRatioOfOne)), options.mutual ? 1 : 0};
}

class MatcherBackend {
 public:
  MatcherBackend(const Device& device, const MatcherOptions& options)
      : context_(DeviceContext::of(device)),
        filter_(make_match_filter(options)),
        results_(device) {}
  MatcherBackend(const MatcherBackend&) = delete;
  MatcherBackend& operator=(const MatcherBackend&) = delete;
  virtual ~MatcherBackend() = default;

  Matches match(const DescriptorView& queries, const DescriptorView& train) {
    check_descriptors(queries, "query", context_->backend());
    check_descriptors(train, "train", context_->backend());
    if (queries.count == 0 || train.count == 0) return {};
    if (queries.metric != train.metric || queries.length != train.length) {
      throw InvalidArgument(fmt::format(
          "the query set is {} of length {}, but the train set is {} of length {}; describe both "
          "images in the same way",
          metric_name(queries.metric), queries.length, metric_name(train.metric), train.length));
    }
    const auto room =
        std::static_pointer_cast<Match>(results_.acquire(queries.count * sizeof(Match)));
    return {room, fill(queries, train, filter_, std::span(room.get(), queries.count))};
  }

 protected:
  [[nodiscard]] DeviceContext& context() const { return *context_; }

 private:
  /// Returns how many matches there are.
  virtual std::size_t fill(const DescriptorView& queries, const DescriptorView& train,
                           const MatchFilter& filter, std::span<Match> room) = 0;

  std::shared_ptr<DeviceContext> context_;
  MatchFilter filter_;
  PinnedPool results_;
};

namespace {

class MatcherOnGpu final : public MatcherBackend {
 public:
  using MatcherBackend::MatcherBackend;

 private:
  // The comparisons of two chunks in one round. They take under a second on an integrated GPU.
  static constexpr std::int64_t kWorkPerRound = std::int64_t{1} << 32U;

  std::size_t fill(const DescriptorView& queries, const DescriptorView& train,
                   const MatchFilter& filter, std::span<Match> room) override {
    if (queries.metric != planned_.metric || queries.length != planned_.length) record(queries);
    const MatchSet query_set = queries_.set(queries);
    const MatchSet train_set = train_.set(train);
    const std::int64_t work =
        std::int64_t{queries.count} * train.count * row_chunks(queries) * (1 + filter.mutual);
    const int rounds = static_cast<int>(work / kWorkPerRound) + 1;
    for (int round = 0; round < rounds; ++round) {
      matcher_.prepare(query_set, train_set, filter, round, rounds);
      room_ = std::as_writable_bytes(room.first(round == rounds - 1 ? room.size() : 0));
      plan_->run();
      queries_.keep();
      train_.keep();
    }
    return count_;
  }

  void record(const DescriptorView& like) {
    planned_ = {};
    plan_ = std::make_unique<Plan>(stream_);
    const GpuDescriptors queries = queries_.record_upload(*plan_, like);
    const GpuDescriptors train = train_.record_upload(*plan_, like);
    matcher_.record_match(*plan_, like.metric, row_chunks(like), queries, train,
                          context().backend() == Backend::cuda);
    plan_->download(&count_, matcher_.count());
    plan_->download_bytes(&room_, matcher_.matches());
    planned_ = {.length = like.length, .metric = like.metric};
  }

  Stream stream_{context().gpu()};
  DescriptorUpload queries_{stream_};
  DescriptorUpload train_{stream_};
  GpuMatcher matcher_{stream_};
  int count_ = 0;
  std::span<std::byte> room_;
  DescriptorView planned_;  // The kind of descriptor that the plan is for.
  std::unique_ptr<Plan> plan_;
};

class MatcherOnCpu final : public MatcherBackend {
 public:
  using MatcherBackend::MatcherBackend;

 private:
  std::size_t fill(const DescriptorView& queries, const DescriptorView& train,
                   const MatchFilter& filter, std::span<Match> room) override {
    return matcher_.match(queries, train, filter, room).size();
  }

  CpuMatcher matcher_{context().pool()};
};

}  // namespace
}  // namespace detail

Matcher::Matcher(const Device& device, const MatcherOptions& options)
    : lanes_(std::make_unique<detail::Lanes<Matcher>>(device, options, /*most=*/4)) {
  if (device.backend() == Backend::cpu) {
    backend_ = std::make_unique<detail::MatcherOnCpu>(device, options);
  } else {
    backend_ = std::make_unique<detail::MatcherOnGpu>(device, options);
  }
}
Matcher::Matcher(Matcher&& other) noexcept = default;
Matcher& Matcher::operator=(Matcher&& other) noexcept = default;
Matcher::~Matcher() = default;

Matches Matcher::match(const DescriptorView& queries, const DescriptorView& train) {
  return backend_->match(queries, train);
}

Pending<Matches> Matcher::submit(const DescriptorView& queries, const DescriptorView& train) {
  return lanes_->submit([=](Matcher& lane) { return lane.match(queries, train); });
}

std::vector<Matches> Matcher::match_batch(std::span<const DescriptorView> queries,
                                          std::span<const DescriptorView> train) {
  return detail::run_batch(*this, queries, train);
}

}  // namespace saccade
