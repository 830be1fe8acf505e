// SURF's program.
#pragma once

#include "features/surf/kernels/description.h"
#include "features/surf/kernels/integral.h"
#include "features/surf/kernels/search.h"
