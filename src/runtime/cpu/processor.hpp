#pragma once

#include <string>

namespace saccade::detail {

/// The processor's model and the instruction set that we use on it, such as "AMD EPYC (AVX2)".
std::string processor_name();

}  // namespace saccade::detail
