/* A fuzz target defines this, and checks its properties with assert(). */
#pragma once

#include "core/base/slice.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
