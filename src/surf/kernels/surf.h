// SURF's program.
#pragma once

#include "surf/kernels/description.h"
#include "surf/kernels/integral.h"
#include "surf/kernels/search.h"
