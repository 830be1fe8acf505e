// SIFT's program.
#pragma once

#include "features/sift/kernels/description.h"
#include "features/sift/kernels/scale_space.h"
#include "features/sift/kernels/search.h"
