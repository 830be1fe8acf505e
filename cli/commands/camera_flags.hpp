// The values of --camera and --distortion. Each function throws for one that is wrong.
#pragma once

#include <string>
#include <vector>

#include "saccade/io.hpp"

namespace saccade::cli {

std::vector<float> parse_floats(const std::string& text);

/// It takes fx,fy,cx,cy or a file's name.
CameraFile parse_camera(const std::string& text);

Distortion parse_distortion(const std::string& text);

}  // namespace saccade::cli
