#include "io/recordings/stereo/synchronisation.hpp"

#include <algorithm>
#include <cmath>

#include "core/association.hpp"
#include "core/timing.hpp"
#include "stereo/pair_check.hpp"

namespace saccade::detail {
namespace {

// In seconds. Cameras on one trigger are stamped up to 3 ms apart.
constexpr double kMaxStampOffset = 0.004;
// In pixels. If a pair's rows are further apart, the neighbouring right images are tried.
constexpr float kGoodRowError = 0.4F;
// One of those is the true partner if its rows are apart by less than this share of that.
constexpr float kDecisiveShare = 0.6F;
constexpr int kMaxLag = 2;

}  // namespace

std::vector<std::array<std::size_t, 2>> pair_stereo_frames(const std::filesystem::path& recording,
                                                           const std::vector<double>& left,
                                                           const std::vector<double>& right,
                                                           std::vector<std::string>& warnings) {
  const double period = usual_period(left);
  std::vector<std::array<std::size_t, 2>> pairs;
  std::vector<double> offsets;
  for (std::size_t index = 0;
       const auto& partner : associate(left, right, period > 0 ? period / 2 : kMaxTimeDifference)) {
    if (partner) pairs.push_back({index, *partner});
    if (partner) offsets.push_back(std::abs(left[index] - right[*partner]));
    ++index;
  }
  if (pairs.empty()) {
    throw file_error(recording,
                     "the cameras are not synchronised: the left one's frames are from {} to {}, "
                     "the right one's from {} to {}, and none pair up",
                     left.front(), left.back(), right.front(), right.back());
  }
  if (pairs.size() < std::max(left.size(), right.size())) {
    warnings.push_back(fmt::format("{} left and {} right images have no partner, and are left out",
                                   left.size() - pairs.size(), right.size() - pairs.size()));
  }
  if (const double offset = median(std::move(offsets)); offset > kMaxStampOffset) {
    warnings.push_back(fmt::format(
        "the cameras are not synchronised: their frames are {:.0f} ms apart, which bends the depth "
        "whenever the rig moves",
        1000 * offset));
  }
  return pairs;
}

std::string check_stereo_frames(const std::filesystem::path& recording, const StereoSource& source,
                                const std::vector<FrameFile>& frames, const StereoRig& rig,
                                int max_disparity) {
  // A few frames would not repay building a GPU's kernels.
  const Device device({.backend = Backend::cpu, .threads = 1});
  StereoRectifier rectifier(device, rig);
  PairCheck check(device);
  const auto measure = [&](std::size_t frame, int lag) -> std::optional<PairOffsets> {
    if (frame + lag >= source.recording.frames.size()) return std::nullopt;
    try {
      GreyPair images = source.read_pair(frame);
      if (lag != 0) images.b = source.read_pair(frame + lag).b;
      const StereoPair pair = rectifier.rectify(images.a.view(), images.b.view());
      return check.measure(pair.left, pair.right);
    } catch (const Error&) {
      return std::nullopt;  // The frame's own turn reports it.
    }
  };
  std::vector<PairOffsets> samples;
  std::vector<int> lags;
  for (const std::size_t quarter : {1, 2, 3}) {
    const std::size_t frame = frames[quarter * frames.size() / 4].index;
    const std::optional<PairOffsets> own = measure(frame, 0);
    if (own) samples.push_back(*own);
    if (own && own->row_error < kGoodRowError) continue;
    std::pair best{own ? kDecisiveShare * own->row_error : kGoodRowError, 0};
    for (int lag = -kMaxLag; lag <= kMaxLag; ++lag) {
      if (const auto other = lag != 0 ? measure(frame, lag) : std::nullopt)
        best = std::min(best, {other->row_error, lag});
    }
    const int lag = lags.emplace_back(best.second);
    if (lag != 0 && std::ranges::count(lags, lag) > 1) {
      throw file_error<InvalidArgument>(recording,
                                        "the cameras are not synchronised: each left image fits "
                                        "the right one that is {} {} its own",
                                        std::abs(lag), lag > 0 ? "after" : "before");
    }
  }
  if (samples.empty()) return {};
  std::ranges::sort(samples, {}, &PairOffsets::row_error);
  const PairOffsets& usual = samples[(samples.size() - 1) / 2];
  if (const std::string fault = fault_of(usual); !fault.empty())
    throw file_error<InvalidArgument>(recording, "{}", fault);
  return doubt_of(usual, max_disparity);
}

}  // namespace saccade::detail
