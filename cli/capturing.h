/* What `capture` and `watch` share: the way from traffic to redacted cases, and the summary. */
#pragma once

#include "capture/capture.h"
#include "cli/capturing_options.h"
#include "cli/finishing.h"
#include "core/store/store.h"

struct capturing;

/* Checks the arguments and opens the source. Copies `key` and borrows `redaction`. */
MUST_CHECK struct capturing *capturing_open(const struct capturing_args *args, const struct key *key,
                                            const struct rules *redaction, enum privacy privacy,
                                            struct error *err);
/* Has its calls labelled by the `tools:` of `world`, which it borrows. */
void capturing_name_tools(struct capturing *capturing, const struct world *world);
/* If the source is live, SIGHUP now reloads the rules and filters. Borrows `call`. */
void capturing_reload_on_hangup(struct capturing *capturing, const struct invocation *call);
/* Within on_case(): the rules that the case was redacted under. */
const struct rules *capturing_rules_of_case(const struct capturing *capturing);
/* Takes NULL. */
void capturing_close(struct capturing *capturing);

/* Where a mirror is to send its copies; NULL for any other source. */
const char *capturing_listening_on(const struct capturing *capturing);

/* As finishing_run(). It prints nothing. */
MUST_CHECK bool capturing_run(struct capturing *capturing, const struct capture_events *events, void *user,
                              struct error *err);
/* Safe in a signal handler or from another thread. */
void capturing_stop(struct capturing *capturing);

/* During the run, on the writer's thread: gives store_update_account() the totals of a moment ago. */
void capturing_update_account(struct capturing *capturing, struct store_writer *writer);

/* The rest is for after the run. */

/* Fails if there was no turn, and says what the traffic held instead. */
MUST_CHECK bool capturing_check_found_turns(const struct capturing *capturing, struct error *err);
/* Keeps every counter in the fixture, so that its readers can tell what it may lack. */
MUST_CHECK bool capturing_store_account(struct capturing *capturing, struct store_writer *writer,
                                        struct error *err);
/* On standard error: the totals, each loss by name with its fix, and what could not be read. */
void capturing_print_summary(struct capturing *capturing);
