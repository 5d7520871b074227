/* What placing by content reads from calls and turns. Nothing is read until a call has rival turns. */
#pragma once

#include "capture/cases/clues.h"
#include "capture/cases/held.h"

/* A tool use that a model asked for. */
struct errand {
    phrase_list id, arguments, name; /* the name word by word, also in the plural */
    bool only_looks;                 /* to go by its name */
    LIST(uint64_t) done;             /* the routes of the calls that it has led to */
};

/* Lives as long as the call's messages. */
struct reading {
    const struct message *request, *response;
    enum call_kind kind;
    struct word_set said;    /* in the request; for a model, only since its last reply */
    phrase_list identifiers; /* in the request of a tool call */
    phrase_list answer;      /* the values of the response, or the model's text */
    uint64_t route;          /* method, host and target */
    uint64_t fingerprint;    /* equal for calls that can stand in for each other */

    /* Only of a model call. */
    struct word_set quoted;       /* its last reply, as the request repeats it */
    uint64_t whole, before_reply; /* see `struct transcript` */
    struct slice previous_id; /* of the response that it goes on from, where the provider keeps the history */
    LIST(struct errand) errands;
    slice_list replied; /* its text and each tool's arguments, so that a stream is joined only once */
    uint64_t sequel;    /* the serial of the waiting call that goes on from it, or 0 */
    bool sequel_sought, is_sequel;
};

struct reading *reading_new(struct arena *arena, const struct call *call);

static inline bool reading_was_answered_by(const struct reading *call, int64_t time_ns)
{
    return !call->response || call->response->started_ns <= time_ns;
}

/* How clearly the model call `next` goes on from `earlier`. */
enum link { UNLINKED, LINKED_BY_REPLY, LINKED_BY_HISTORY, LINKED_BY_BOTH, LINKED_BY_ID };
enum link reading_link(const struct reading *earlier, const struct reading *next);

struct fit {
    struct errand *errand; /* NULL if none fits */
    struct reading *model;
    unsigned arguments, name; /* how well each agrees with the call */
    bool fresh;               /* it has not led to such a call yet */
};

/* What a turn has said and done, up to the call that is being placed. */
struct trail {
    size_t calls_read, calls_learned, request_size;
    phrase_list words;      /* of its request */
    struct word_set known;  /* its request, and the responses to its calls */
    struct word_set answer; /* its response */
    phrase_list answer_phrases;
    bool answer_read;
    LIST(struct reading *) models;   /* the model calls that none has gone on from */
    const struct reading *last_tool; /* since the last model call */
    int64_t model_busy_until_ns;
    int64_t goes_on_ns; /* when it told its model the result of such a call; INT64_MAX if that is not known */
    LIST(uint64_t) owed; /* fingerprints of twin calls of which it is yet to get its own */
};

/* Brings the trail up to date. */
struct trail *trail_of(struct cases *cases, struct held_turn *turn);
/* The same, with `known`, or with `answer` and `answer_phrases`. These cost more. */
const struct trail *trail_with_known(struct cases *cases, struct held_turn *turn);
const struct trail *trail_with_answer(struct cases *cases, struct held_turn *turn);
/* The open tool use that best explains a call. */
struct fit trail_fit(const struct trail *trail, const struct reading *call);
