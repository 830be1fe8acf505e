// The flags that describe cameras and recordings. Each function throws for a value that is wrong.
#pragma once

#include <string>
#include <vector>

#include "common/flags.hpp"
#include "saccade/io.hpp"
#include "saccade/sequence.hpp"

namespace saccade::cli {

std::vector<float> parse_floats(const std::string& text);

/// It takes fx,fy,cx,cy or a file's name.
CameraFile parse_camera(const std::string& text);

Distortion parse_distortion(const std::string& text);

void add_frames_flag(const Flags& flags, FrameRange& frames);
void add_rig_flag(const Flags& flags, const std::string& help, std::optional<StereoRig>& rig);
/// They are --rig and the two topics.
void add_stereo_recording_flags(const Flags& flags, SequenceOptions& options);

}  // namespace saccade::cli
