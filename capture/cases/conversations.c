/* Groups turns into cases by the id of their conversation. */
#include "capture/cases/held.h"

#include "core/base/codec.h"
#include "core/base/reader.h"
#include "core/wire/url.h"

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

void name_case_alone(struct cases *cases, struct agent_case *c, struct endpoint client, int64_t started_ns)
{
    /* Pipelined requests share all but the serial. */
    uint64_t parts[] = {0, 0, client.port, (uint64_t)started_ns, ++cases->serial};
    memcpy(parts, client.address, sizeof(client.address));
    set_id(cases, c, "lone case id", slice_at(parts, sizeof(parts)));
}

static struct conversation_mark find_mark(struct held_turn *turn, const struct message *m)
{
    AUTO_ARENA struct arena scratch = {0};
    struct conversation_mark mark = conversation_find(&scratch, m);
    if (mark.rank)
        mark.id = arena_copy(&turn->arena, mark.id);
    return mark;
}

static struct conversation_mark request_mark(struct held_turn *turn)
{
    if (!turn->request_searched)
        turn->request_mark = find_mark(turn, turn->request);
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

static struct held_case *open_case(struct cases *cases, struct held_turn *turn, struct conversation_mark name)
{
    struct agent_case *c = case_new();
    struct held_case *held = arena_new(&c->arena, struct held_case);
    held->c = c;
    held->appointment.serial = turn->serial;
    if (!name.rank) {
        name_case_alone(cases, c, turn->client, turn->started_ns);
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
    return turn->request->ended_ns ? last_turn_of(look_up(cases, request_mark(turn))) : NULL;
}

void conversation_join(struct cases *cases, struct held_turn *turn)
{
    struct conversation_mark asked = request_mark(turn), answered = find_mark(turn, turn->response);
    /* The server has the last word: a client may send anything before it has been given an id. */
    struct conversation_mark name = answered.rank >= asked.rank ? answered : asked;
    struct held_case *held = look_up(cases, name);
    if (!held && asked.rank == answered.rank)
        held = look_up(cases, asked); /* some servers give a new id with each answer */
    if (!held)
        held = open_case(cases, turn, name);

    if (name.rank && !slice_equal(name.id, held->wider_name.id))
        add_name(cases, held, name.id);
    if (asked.rank && asked.rank < name.rank && !slice_equal(asked.id, name.id))
        set_wider_name(cases, held, asked);
    turn->previous = last_turn_of(held);
    *list_push(&held->c->arena, &held->turns) = turn;
    held->active_ns = cases->now_ns;
    turn->owner = held;

    bool cut_off = turn->request->omitted.len || (turn->response && turn->response->omitted.len);
    if (!name.rank && cut_off) /* it may be a turn of any conversation */
        spans_add(&cases->blind_spots.lost_turns, (struct span){turn->started_ns, turn->ended_ns});
}

bool conversation_has_open_turn(struct cases *cases, const struct held_case *held)
{
    if (held->names.count == 0)
        return false;
    struct held_turn *turn;
    TAILQ_FOREACH (turn, &cases->turns[TURN_OPEN], link) {
        if (turn->request->ended_ns) {
            if (look_up(cases, request_mark(turn)) == held)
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
