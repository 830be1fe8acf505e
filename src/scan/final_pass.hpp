// Adjusts all keyframes together, and then fuses every frame again at its final pose.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "scan/frame_record.hpp"
#include "scan/frame_replay.hpp"

namespace saccade::detail {

struct FinalPassOutcome {
  enum class End { done, stopped, no_room };
  End end = End::done;                 ///< Unless it is done, nothing has changed.
  std::optional<std::size_t> full_at;  ///< It is the index of the first frame that found no room.
  Calibration calibration{};           ///< It is the first segment's.
};

/// `records` has one for each of the frames, with its anchor resolved. They and the maps
/// change only at the very end, so an exception leaves them as they were.
FinalPassOutcome run_final_pass(Segments& segments, std::span<FrameRecord> records,
                                const FrameReplay& frames,
                                const std::function<bool()>& should_stop);

}  // namespace saccade::detail
