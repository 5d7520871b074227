/* What `capture` and `watch` give up once their socket is open: docs/operations.md. */
#pragma once

#include "cli/key.h"

#include <sys/types.h>

struct privileges {
    const struct invocation *call;
    bool is_to_drop, changes_user;
    uid_t uid;
    gid_t gid;
};

/* `user` may be NULL. Without one, a command that reads files gives up nothing. */
MUST_CHECK bool privileges_plan(struct privileges *p, const struct invocation *call, const char *user,
                                bool is_live, struct error *err);
/* Leaves a process behind that can still start sandboxes afterwards. Call it before the key is loaded. */
MUST_CHECK bool privileges_start_launcher(struct privileges *p, struct error *err);
/* As key_load(). A key that is named is read with today's rights; the default one is the new user's own. */
MUST_CHECK bool privileges_load_key(const struct privileges *p, const struct key_args *args,
                                    struct loaded_key *key, struct error *err);
/* For good, and before any thread starts. Root says which right over files it has to keep, if any. */
MUST_CHECK bool privileges_drop(const struct privileges *p, struct error *err);

MUST_CHECK bool forbid_core_dumps(struct error *err);
