// The matcher's program.
#pragma once

#include "match/kernels/search.h"
#include "match/kernels/select.h"
