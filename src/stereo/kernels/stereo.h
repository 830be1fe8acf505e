// The kernels of stereo matching, as one program.
#pragma once

#include "stereo/kernels/blocks.h"
#include "stereo/kernels/paths.h"
#include "stereo/kernels/pixels.h"
#include "stereo/kernels/regions.h"
