/* Whether a conversation began before the first turn that we hold of it. */
#include "capture/cases/held.h"

#include "capture/cases/transcript.h"

#include <xxhash.h>

enum { GONE_SLOTS = 256 * 1024, OPENING_SLOTS = 4096 };

/* A history that a conversation opened with. If two did, it is part of the prompt: examples, a greeting. */
struct opening {
    uint64_t hash;
    bool shared;
};

void beginnings_note_gone(struct beginnings *beginnings, uint64_t case_id)
{
    if (!beginnings->gone)
        beginnings->gone = must_alloc(GONE_SLOTS * sizeof(*beginnings->gone));
    beginnings->gone[case_id % GONE_SLOTS] = case_id;
}

bool beginnings_was_gone(const struct beginnings *beginnings, uint64_t case_id)
{
    return beginnings->gone && beginnings->gone[case_id % GONE_SLOTS] == case_id;
}

static void note_opening(struct beginnings *beginnings, uint64_t hash)
{
    if (!beginnings->openings)
        beginnings->openings = must_alloc(OPENING_SLOTS * sizeof(*beginnings->openings));
    struct opening *slot = &beginnings->openings[hash % OPENING_SLOTS];
    if (slot->hash == hash)
        slot->shared = true;
    else if (!slot->shared)
        slot->hash = hash;
}

static bool is_part_of_prompt(const struct beginnings *beginnings, uint64_t hash)
{
    const struct opening *slot = &beginnings->openings[hash % OPENING_SLOTS];
    return slot->hash == hash && slot->shared;
}

static bool mentions(struct arena *arena, const struct json *value, struct slice text)
{
    EACH_JSON (child, value)
        if (mentions(arena, child, text))
            return true;
    return json_is(value, JSON_STRING) && slice_contains(json_text(arena, value), text);
}

struct earlier_turns {
    const struct json *last_reply; /* NULL if there are none */
    uint64_t hash;                 /* of what was said, up to that reply */
};

/* A reply in last place is not history but the start of the answer, put into the model's mouth. */
static struct earlier_turns find_earlier_turns(struct arena *arena, const struct json *messages)
{
    struct earlier_turns found = {0};
    uint64_t hash = 0;
    EACH_JSON (message, messages) {
        struct slice role = json_text(arena, json_get(message, "role"));
        if (slice_is_one_of(role, "system developer"))
            continue;
        hash = XXH3_64bits_withSeed(message->raw.ptr, message->raw.len, hash);
        if (message->next && slice_is_one_of(role, "assistant model") && transcript_text(arena, message).len)
            found = (struct earlier_turns){message, hash};
    }
    return found;
}

static void read_model_request(struct held_turn *turn, const struct message *request)
{
    AUTO_ARENA struct arena arena = {0};
    const struct json *messages = transcript_read(&arena, json_parse(&arena, request->body, NULL)).messages;
    if (!messages)
        return;
    struct earlier_turns earlier = find_earlier_turns(&arena, messages);
    /* A client that sends the history itself makes each turn a whole case. */
    bool unseen = earlier.last_reply && !mentions(&arena, json_parse(&arena, turn->request->body, NULL),
                                                  transcript_text(&arena, earlier.last_reply));
    turn->history = unseen ? HISTORY_UNSEEN : HISTORY_EMPTY;
    turn->history_hash = earlier.hash;
}

void beginnings_read_history(struct beginnings *beginnings, struct held_turn *turn)
{
    bool first = turn->owner->turns.items[0] == turn;
    if (turn->history != HISTORY_UNREAD || (!first && beginnings->history_is_sent))
        return;
    while (turn->history == HISTORY_UNREAD && turn->calls_read < turn->calls.count) {
        const struct placed_call *placed = &turn->calls.items[turn->calls_read++];
        if (placed->uncontested && placed->call.kind == CALL_MODEL)
            read_model_request(turn, placed->call.request);
    }
    if (turn->history == HISTORY_UNSEEN && first)
        note_opening(beginnings, turn->history_hash);
    else if (turn->history == HISTORY_UNSEEN)
        beginnings->history_is_sent = true;
}

bool beginning_is_missing(const struct beginnings *beginnings, const struct held_case *held)
{
    const struct held_turn *first = held->turns.items[0];
    if (held->resumed)
        return true;
    if (held->names.count && !held->named_by_client && !first->request_mark.rank &&
        !first->request->omitted.len)
        return false; /* the server named it here */
    bool read_as_first = first->serial == held->appointment.serial;
    if (read_as_first && first->history == HISTORY_UNSEEN &&
        !is_part_of_prompt(beginnings, first->history_hash))
        return true;
    /* A server that names conversations may accept a client's name too. */
    bool evidently_new = first->history == HISTORY_EMPTY && beginnings->history_is_sent;
    return held->named_by_client && beginnings->server_names_them && !evidently_new;
}

void beginnings_free(struct beginnings *beginnings)
{
    free(beginnings->gone);
    free(beginnings->openings);
}
