// ORB's program.
#pragma once

#include "orb/kernels/description.h"
#include "orb/kernels/fast.h"
#include "orb/kernels/pyramid.h"
