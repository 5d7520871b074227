/* The four parts of the overall score. Part of report.h, and apart so that the configuration can hold them.
 */
#pragma once

/* From 0 to 1, or the weight of each. A part for which there is no evidence is negative. */
struct score_parts {
    double state, policy, efficiency, communication;
};
