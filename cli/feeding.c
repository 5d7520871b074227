#include "cli/feeding.h"

const struct option_def feeding_options[] = {
    {.name = "drain",
     .type = OPTION_FLAG,
     .field = offsetof(struct feeding_args, drain),
     .help = "Stop once the stream has no case left, even in another's hands"},
    {.name = "group",
     .value = "NAME",
     .type = OPTION_TEXT,
     .field = offsetof(struct feeding_args, group),
     .help = "Share the stream's cases with others of this name. Each group gets them all (default: the "
             "command's name)"},
    {.name = "redeliver-after",
     .value = "TIME",
     .type = OPTION_DURATION,
     .field = offsetof(struct feeding_args, redeliver_ns),
     .preset = "30s",
     .help = "How long a taker may be dead or cut off before its cases go to another"},
    {0},
};
