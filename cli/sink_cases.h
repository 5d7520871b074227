/* The cases of a sink that runs alone: one at a time, with no driver to begin their turns. */
#pragma once

#include "cli/command.h"
#include "cli/sink_journal.h"
#include "cli/sink_standing.h"
#include "core/store/store.h"

enum { SINK_MAX_MIB = 1024 };

struct sink_case {
    struct agent_case *recorded, *candidate; /* `candidate` stays raw, so that a client reads what it wrote */
    struct sink *sink;
    alias_list aliases;
    struct journal journal;
    struct standing_reads standing;
    size_t turn;
    struct turn_tally {
        size_t calls, model_calls;
    } due, made; /* in that turn */
    bool has_streams;
};

struct sink_cases {
    const struct world *world;
    const struct rules *rules;
    const char *fixture; /* or NULL */
    bool allows_raw;
    struct redactor *redactor;
    struct store_writer *writer;
    int64_t settle_ns;
    uint64_t max_calls;
    uint16_t port; /* that the sink listens on */

    struct sink_case now;
    struct catalog catalog;
    struct arena retired;                  /* ended cases that open streams still point into */
    int64_t first_news_ns, latest_news_ns; /* of what has not been written; monotonic, or 0 */
    uint64_t begun, calls, actions, refused;
    bool write_failed;
    struct error write_err;
};

/* The case of the fixture whose id is or starts so, or else the first; an empty case if there is no fixture.
 */
struct agent_case *sink_cases_load(struct sink_cases *s, struct slice id, struct error *err);
/* Ends the current case, if any, and begins a clean one. Takes `recorded`. `name` may be empty. */
void sink_cases_begin(struct sink_cases *s, struct agent_case *recorded, struct slice name);
/* These two are a server's on_request() and on_more(). */
const struct message *sink_cases_answer(struct sink_cases *s, struct message *request, struct arena *arena);
void sink_cases_hear_more(struct sink_cases *s, struct arena *arena);
void sink_cases_note_violation(struct sink_cases *s, struct slice kind, struct slice detail);
bool sink_cases_out_of_memory(const struct sink_cases *s);
/* Writes what has settled. Call it at least every 250 ms. */
void sink_cases_tick(struct sink_cases *s);
/* Writes the rest. No stream may be open. */
void sink_cases_end(struct sink_cases *s);

/* An answer of the sink's own, in JSON. */
struct message *sink_says(struct arena *arena, int status, struct slice json);
struct message *sink_objects(struct arena *arena, int status, const char *code, const char *message);
