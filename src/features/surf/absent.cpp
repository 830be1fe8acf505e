// The stub for a build without SURF. Its constructor throws, so the other calls are never reached.
#include "saccade/error.hpp"
#include "saccade/features.hpp"

namespace saccade {
namespace {

using Grey = ImageView<std::uint8_t>;
using Wide = ImageView<std::uint16_t>;

[[noreturn]] void refuse() {
  throw DeviceFailure("this build leaves SURF out; build again with -DSACCADE_SURF=ON");
}

}  // namespace

class detail::SurfBackend {};

Surf::Surf(const Device& /*device*/, const SurfOptions& /*options*/) { refuse(); }
Surf::Surf(Surf&& other) noexcept = default;
Surf& Surf::operator=(Surf&& other) noexcept = default;
Surf::~Surf() = default;

Features Surf::detect(const Grey& /*image*/, const Grey& /*mask*/) { refuse(); }
Features Surf::detect(const Wide& /*image*/, const Grey& /*mask*/) { refuse(); }
std::vector<Features> Surf::detect_batch(std::span<const Grey> /*images*/,
                                         std::span<const Grey> /*masks*/) {
  refuse();
}
Features Surf::describe(const Grey& /*image*/, std::span<const Keypoint> /*keypoints*/) {
  refuse();
}
Features Surf::describe(const Wide& /*image*/, std::span<const Keypoint> /*keypoints*/) {
  refuse();
}

}  // namespace saccade
