#pragma once

#include <array>

#include "volume/kernels/cubes.h"

namespace saccade::detail {

/// Marching cubes' table, indexed by cube_case_index().
const std::array<CubeCase, 256>& cube_cases();

}  // namespace saccade::detail
