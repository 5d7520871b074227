/* The records behind the sink. What users configure of them is open to cli/; the rest is private to sink/. */
#pragma once

#include "sink/state/resources.h"
