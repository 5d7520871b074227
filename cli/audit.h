/* Whether a file is as it was written, and by whom: the one judgement of `verify` and of gates. */
#pragma once

#include "core/store/store.h"

struct audit {
    bool passes;
    const char *state;   /* "intact and sealed", "damaged", "unsealed" or "not trusted" */
    const char *reason;  /* unless it passes */
    struct slice signer; /* a fingerprint, if it passes and one signature covers all of it */
};

/* Of a reader that has given its last case. If any raw public keys are `trusted`, only those may sign. */
struct audit audit_file(struct arena *arena, const struct store_reader *reader, slice_list trusted);
