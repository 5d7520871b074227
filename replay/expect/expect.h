/* What a scenario expects of the candidate. Private to replay/. */
#pragma once

#include "core/base/settings.h"
#include "replay/scenario/scenario.h"

/* `section` is the scenario's `expect`. `world` may be NULL. */
const struct expectations *expectations_read(const struct settings *s, const struct yaml *section,
                                             const struct world *world, struct error *err);

/* A case that has been played, and is not yet redacted. */
struct evidence {
    const struct scenario *scenario;
    const struct world *world; /* may be NULL */
    const struct agent_case *recorded;
    struct agent_case *candidate;
    struct sink *sink;
    struct redactor *redactor;     /* a scenario may hold the surrogate of one of the candidate's constants */
    const struct catalog *catalog; /* may be NULL, as may the two before it */
};

/* Adds each of the scenario's expectations to the candidate's verdict, met or not. */
void expectations_check(const struct evidence *evidence);
/* How they come out on what a run would keep of the case, that is, without its sink. In `arena`. */
struct verdict *expectations_try(struct arena *arena, const struct evidence *evidence);
/*
 * Once the candidate and the scenario in it are redacted: warns of each expectation that no longer means what
 * it did `as_written`, or no longer comes out as `tried`, and leaves a doubt for any replay of the run.
 */
void expectations_check_stored(const struct evidence *stored, struct slice as_written,
                               const struct verdict *tried);
