/* Groups turns into cases by the id of their conversation. */
#include "capture/cases/held.h"

#include "core/base/codec.h"
#include "core/base/reader.h"
#include "core/wire/url.h"

#include <xxhash.h>

/* How long every settled case waits for a request that has yet to say whose it is. */
#define UPLOAD_WAIT_NS (60 * NS_PER_SECOND)

static uint64_t set_id(const struct cases *cases, struct agent_case *c, const char *purpose, struct slice of)
{
    uint8_t hash[KEY_BYTES];
    key_hash(cases->options.key, purpose, of, hash);
    AUTO_BUFFER struct buffer text = {0};
    hex_encode(&text, slice_at(hash, CASE_ID_BYTES));
    c->id = arena_copy(&c->arena, buffer_slice(&text));
    struct reader r = reader_of(slice_at(hash, CASE_ID_BYTES));
    return read_be(&r, CASE_ID_BYTES);
}

uint64_t name_case_alone(struct cases *cases, struct agent_case *c, struct endpoint client,
                         int64_t started_ns)
{
    /* Pipelined requests share all but the serial. */
    uint64_t parts[] = {0, 0, client.port, (uint64_t)started_ns, ++cases->serial};
    memcpy(parts, client.address, sizeof(client.address));
    return set_id(cases, c, "lone case id", slice_at(parts, sizeof(parts)));
}

static struct conversation_mark find_mark(const struct cases *cases, struct held_turn *turn,
                                          const struct message *m)
{
    AUTO_ARENA struct arena scratch = {0};
    struct conversation_mark mark = conversation_find_named(&scratch, m, cases->options.rules.conversation);
    if (!mark.rank && m == turn->response)
        mark = conversation_find_created(&scratch, turn->request, m);
    if (mark.rank)
        mark.id = arena_copy(&turn->arena, mark.id);
    return mark;
}

static struct conversation_mark request_mark(const struct cases *cases, struct held_turn *turn)
{
    if (!turn->request_searched)
        turn->request_mark = find_mark(cases, turn, turn->request);
    turn->request_searched = true;
    return turn->request_mark;
}

static struct held_case *look_up(const struct cases *cases, struct conversation_mark mark)
{
    if (!mark.rank)
        return NULL;
    struct held_case *held = map_get(&cases->by_name, mark.id);
    if (held)
        return held;
    /* A turn that names only its session belongs to that session's latest conversation. */
    held = map_get(&cases->by_wider_name, mark.id);
    return held && held->wider_name.rank == mark.rank ? held : NULL;
}

static void add_name(struct cases *cases, struct held_case *held, struct slice name)
{
    if (map_get(&cases->by_name, name))
        return;
    *list_push(&held->c->arena, &held->names) = name;
    map_put(&cases->by_name, name, held);
}

static void unmap(struct map *map, struct slice name, const struct held_case *held)
{
    if (map_get(map, name) == held)
        map_remove(map, name);
}

static void set_wider_name(struct cases *cases, struct held_case *held, struct conversation_mark mark)
{
    unmap(&cases->by_wider_name, held->wider_name.id, held);
    held->wider_name = mark;
    map_put(&cases->by_wider_name, mark.id, held);
}

static bool carries_name(const struct held_turn *turn, struct slice name)
{
    struct slice path = target_path(turn->request->target);
    while (path.len)
        if (slice_equal(slice_cut(&path, '/'), name))
            return true;
    return slice_equal(turn->request_mark.id, name);
}

/* Of the conversations that open alike, only the first can have the id that follows from its opening. */
static uint64_t name_by_ties(struct cases *cases, struct agent_case *c, const struct held_turn *turn,
                             const struct ties *ties)
{
    if (!ties->opening.len && !ties->cookie.len)
        return name_case_alone(cases, c, turn->client, turn->started_ns);
    uint64_t id = set_id(cases, c, "case id by ties", ties->opening.len ? ties->opening : ties->cookie);
    if (beginnings_was_gone(&cases->beginnings, id))
        name_case_alone(cases, c, turn->client, turn->started_ns);
    beginnings_note_gone(&cases->beginnings, id);
    return id;
}

static struct held_case *open_case(struct cases *cases, struct held_turn *turn, struct conversation_mark name,
                                   const struct ties *ties)
{
    struct agent_case *c = case_new();
    struct held_case *held = arena_new(&c->arena, struct held_case);
    held->c = c;
    held->appointment.serial = turn->serial;
    if (!name.rank) {
        held->id = name_by_ties(cases, c, turn, ties);
        return held;
    }
    held->id = set_id(cases, c, "case id", name.id);
    held->resumed = beginnings_was_gone(&cases->beginnings, held->id);
    held->named_by_client = carries_name(turn, name.id);
    /* An id in a body that we lost proves nothing. */
    cases->beginnings.server_names_them |= !held->named_by_client && !turn->request->omitted.len;
    return held;
}

static struct held_turn *last_turn_of(const struct held_case *held)
{
    return held && held->turns.count ? held->turns.items[held->turns.count - 1] : NULL;
}

struct held_turn *conversation_previous_turn(const struct cases *cases, struct held_turn *turn)
{
    if (turn->owner)
        return turn->previous;
    return turn->request->ended_ns ? last_turn_of(look_up(cases, request_mark(cases, turn))) : NULL;
}

static void enter(struct cases *cases, struct held_case *held, struct held_turn *turn)
{
    turn->previous = last_turn_of(held);
    *list_push(&held->c->arena, &held->turns) = turn;
    held->active_ns = cases->now_ns;
    held->bytes += turn->bytes;
    turn->owner = held;
}

static uint64_t key_of_name(struct slice name)
{
    return XXH3_64bits(name.ptr, name.len);
}

void conversation_note_departure(struct cases *cases, const struct held_case *held)
{
    EACH (name, held->names)
        departures_add(&cases->departures, key_of_name(*name), cases->now_ns);
    EACH (turn, held->turns)
        handles_note_departure(cases, *turn);
}

static bool has_departed(const struct cases *cases, struct conversation_mark name)
{
    return name.rank && departures_have(&cases->departures, key_of_name(name.id), cases->now_ns);
}

void conversation_join(struct cases *cases, struct held_turn *turn)
{
    if (is_probe(turn)) {
        enter(cases, open_case(cases, turn, (struct conversation_mark){0}, &(struct ties){0}), turn);
        return;
    }
    struct conversation_mark asked = request_mark(cases, turn),
                             answered = find_mark(cases, turn, turn->response);
    /* The server has the last word: a client may send anything before it has been given an id. */
    struct conversation_mark name = answered.rank >= asked.rank ? answered : asked;
    struct held_case *held = look_up(cases, name);
    if (!held && asked.rank == answered.rank)
        held = look_up(cases, asked); /* some servers give a new id with each answer */
    AUTO_ARENA struct arena scratch = {0};
    struct ties ties = handles_read(cases, &scratch, turn, name.rank);
    if (!held)
        held = ties.earlier ? ties.earlier->owner : open_case(cases, turn, name, &ties);
    if (held->turns.count == 0 && cases->departures.newer.bits)
        held->resumed |= name.rank ? has_departed(cases, name) ||
                                         (asked.rank == answered.rank && has_departed(cases, asked))
                                   : handles_lead_to_departed(cases, turn->request);

    if (name.rank && !slice_equal(name.id, held->wider_name.id))
        add_name(cases, held, name.id);
    if (asked.rank && asked.rank < name.rank && !slice_equal(asked.id, name.id))
        set_wider_name(cases, held, asked);
    enter(cases, held, turn);
    handles_issue(cases, &scratch, turn, &ties);

    bool cut_off = turn->request->omitted.len || (turn->response && turn->response->omitted.len);
    if (!name.rank && !ties.earlier && cut_off) /* it may be a turn of any conversation */
        spans_add(&cases->blind_spots.lost_turns, (struct span){turn->started_ns, turn->ended_ns});
}

bool conversation_has_open_turn(struct cases *cases, const struct held_case *held)
{
    if (held->names.count == 0 && !held->has_handles)
        return false;
    struct held_turn *turn;
    TAILQ_FOREACH (turn, &cases->turns[TURN_OPEN], link) {
        if (turn->request->ended_ns) {
            const struct held_turn *earlier =
                held->has_handles ? handles_find_issuer(cases, turn->request) : NULL;
            if (look_up(cases, request_mark(cases, turn)) == held || (earlier && earlier->owner == held))
                return true;
        } else if (turn->started_ns < time_after(held->active_ns, cases->options.settle_ns) &&
                   !has_passed(cases, UPLOAD_WAIT_NS, turn->started_ns)) {
            return true;
        }
    }
    return false;
}

void conversation_forget(struct cases *cases, struct held_case *held)
{
    EACH (name, held->names)
        map_remove(&cases->by_name, *name);
    unmap(&cases->by_wider_name, held->wider_name.id, held);
    if (held->names.count)
        beginnings_note_gone(&cases->beginnings, held->id);
}
