// A camera's path beside the true one.
#pragma once

#include "draw/figure.hpp"
#include "saccade/trajectory.hpp"

namespace saccade::detail {

/// Both paths, aligned as for the ATE and seen along the axis on which they move least, and the
/// distance between them over time. With no ATE, the estimate alone, which must not be empty.
Figure plot_trajectory(const Trajectory& estimate, const Trajectory& truth);

}  // namespace saccade::detail
