// All of the volume's kernels, which are compiled as one program.
#pragma once

#include "volume/kernels/color_fusion.h"
#include "volume/kernels/erasing.h"
#include "volume/kernels/fusion.h"
#include "volume/kernels/meshing.h"
#include "volume/kernels/raycast.h"
#include "volume/kernels/samples.h"
