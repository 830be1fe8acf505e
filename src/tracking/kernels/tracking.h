// The tracker's program.
#pragma once

#include "tracking/kernels/icp.h"
#include "tracking/kernels/pyramid.h"
