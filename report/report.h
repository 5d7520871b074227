/* Runs in, evidence out: a scorecard, its pages, and the gates that it passes. It reads cases and nothing
 * else. */
#pragma once

#include "report/formats.h"
#include "report/gate.h"
#include "report/scorecard.h"
#include "report/summary.h"
