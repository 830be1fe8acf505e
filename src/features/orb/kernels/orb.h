// ORB's program.
#pragma once

#include "features/orb/kernels/description.h"
#include "features/orb/kernels/fast.h"
#include "features/orb/kernels/pyramid.h"
