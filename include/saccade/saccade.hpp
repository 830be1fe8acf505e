// All of Saccade.
#pragma once

#include "saccade/device.hpp"
#include "saccade/error.hpp"
#include "saccade/features.hpp"
#include "saccade/flow.hpp"
#include "saccade/geometry.hpp"
#include "saccade/homography.hpp"
#include "saccade/image.hpp"
#include "saccade/io.hpp"
#include "saccade/matching.hpp"
#include "saccade/registration.hpp"
#include "saccade/sequence.hpp"
#include "saccade/slam.hpp"
#include "saccade/surface_map.hpp"
#include "saccade/tracking.hpp"
#include "saccade/trajectory.hpp"
#include "saccade/volume.hpp"
