// The volume's program.
#pragma once

#include "volume/kernels/fusion.h"
#include "volume/kernels/meshing.h"
#include "volume/kernels/painting.h"
#include "volume/kernels/raycast.h"
#include "volume/kernels/samples.h"
