#include "sink/recording.h"

#include "core/wire/dialect.h"
#include "core/wire/url.h"
#include "sink/near.h"

void recording_init(struct recording *r, struct comparison sides)
{
    *r = (struct recording){.sides = sides};
    EACH (turn, sides.recorded->turns)
        EACH (call, turn->calls)
            *list_push(sides.arena, &r->entries) = (struct entry){call, turn};
    EACH (entry, r->entries)
        entry->outlines[0] = entry->outlines[1] = request_outline(entry->call->request, NULL);
}

/* Outlines spare a request the comparison with all but a few entries. */
static uint64_t outline_of(struct recording *r, const struct message *request)
{
    if (r->aliases_outlined != r->sides.aliases->count)
        EACH (entry, r->entries)
            entry->outlines[1] = request_outline(entry->call->request, r->sides.aliases);
    r->aliases_outlined = r->sides.aliases->count;
    return request_outline(request, NULL);
}

static bool may_match(const struct entry *entry, uint64_t outline)
{
    return entry->outlines[0] == outline || entry->outlines[1] == outline;
}

static bool matches(const struct recording *r, const struct entry *entry, const struct message *request)
{
    return requests_match(&r->sides, entry->call->request, request, COMPARE_CONTENT);
}

struct entry *recording_find_model_reply(struct recording *r, const struct message *request)
{
    struct entry *next = NULL, *identical = NULL;
    EACH (entry, r->entries) {
        if (entry->call->kind != CALL_MODEL || entry->served)
            continue;
        if (entry->turn != r->turn) {
            if (!identical && slice_equal(entry->call->request->body, request->body) &&
                matches(r, entry, request))
                identical = entry;
        } else if (matches(r, entry, request)) {
            return entry; /* calls made side by side arrive in any order */
        } else if (!next && slice_equal(target_last_segment(entry->call->request->target),
                                        target_last_segment(request->target))) {
            next = entry;
        }
    }
    return identical ? identical : next;
}

struct entry *recording_find_write(struct recording *r, const struct message *request)
{
    struct entry *elsewhere = NULL;
    uint64_t outline = outline_of(r, request);
    EACH (entry, r->entries) {
        if (!may_match(entry, outline) || entry->call->kind != CALL_WRITE || entry->served ||
            !matches(r, entry, request))
            continue;
        if (entry->turn == r->turn)
            return entry;
        elsewhere = elsewhere ? elsewhere : entry;
    }
    return elsewhere;
}

static bool took_turns(const struct call *call)
{
    EACH (cue, call->request->cues)
        if (cue->after > 0)
            return true;
    return call->request->unfinished && call->response && call->response->body.len;
}

static bool opens_alike(const struct recording *r, const struct message *recorded,
                        const struct message *request)
{
    struct message head = *recorded;
    head.body = request->body;
    head.messages = request->messages;
    return requests_match(&r->sides, &head, request, COMPARE_CONTENT);
}

struct entry *recording_find_duplex(struct recording *r, const struct message *request)
{
    struct entry *found = NULL;
    EACH (entry, r->entries) {
        const struct call *call = entry->call;
        if ((message_is_websocket(call->request) || took_turns(call)) && !entry->served &&
            (!found || (found->turn != r->turn && entry->turn == r->turn)) &&
            opens_alike(r, call->request, request))
            found = entry;
    }
    return found;
}

static bool is_within(struct slice path, struct slice folder)
{
    return slice_skip(&path, folder) && (path.len == 0 || path.ptr[0] == '/');
}

static bool mentions(const struct call *write, struct slice id)
{
    return slice_contains(write->request->target, id) || slice_contains(write->request->body, id) ||
           (write->response && slice_contains(write->response->body, id));
}

/* Whether a write plainly concerns what a read shows: the same resource, its collection, or the same id. */
static bool concerns(const struct call *write, const struct message *read)
{
    struct slice written = target_path(write->request->target), path = target_path(read->target);
    if (!requests_share_host(write->request, read))
        return false;
    if (is_within(written, path))
        return true;
    while (path.len) {
        struct slice segment = slice_cut(&path, '/');
        if (segment_is_id(segment) && mentions(write, segment))
            return true;
    }
    struct slice query = target_query(read->target);
    for (struct slice name, value; form_next(&query, &name, &value);)
        if (slice_ends_with_nocase(name, S("id")) && value.len && mentions(write, value))
            return true;
    return false;
}

static bool has_word(struct slice text, struct slice word)
{
    for (size_t from = 0, at; (at = slice_find(slice_from(text, from), word)) != NOT_FOUND; from += at + 1) {
        size_t start = from + at, end = start + word.len;
        if ((start == 0 || !is_alnum(text.ptr[start - 1])) && (end == text.len || !is_alnum(text.ptr[end])))
            return true;
    }
    return false;
}

bool recording_wrote_before(const struct recording *r, const struct entry *read, struct slice id)
{
    for (const struct entry *e = r->entries.items; e < read; e++) {
        const struct call *call = e->call;
        if (call->kind == CALL_WRITE && call_succeeded(call) &&
            requests_share_host(call->request, read->call->request) &&
            (has_word(call->request->target, id) || has_word(call->request->body, id) ||
             has_word(call->response->body, id)))
            return true;
    }
    return false;
}

static bool same_answer(const struct message *a, const struct message *b)
{
    return a && b ? a->status == b->status && slice_equal(a->body, b->body) : a == b;
}

enum progress { NO_WRITES, WRITES_MADE, WRITES_OWED };

/*
 * What became of the writes that lie between two answers to a read. `earlier` is NULL for the first. If
 * the answer changed and no write plainly concerns it, any write to that host is taken to be the cause.
 */
static enum progress writes_between(const struct recording *r, const struct entry *earlier,
                                    const struct entry *read)
{
    enum progress concerning = NO_WRITES, on_host = NO_WRITES;
    for (const struct entry *e = earlier ? earlier : r->entries.items; e < read; e++) {
        if (e->call->kind != CALL_WRITE || !call_succeeded(e->call) ||
            !requests_share_host(e->call->request, read->call->request))
            continue;
        enum progress *progress = concerns(e->call, read->call->request) ? &concerning : &on_host;
        if (*progress != WRITES_OWED)
            *progress = e->served ? WRITES_MADE : WRITES_OWED;
    }
    return concerning == NO_WRITES && earlier ? on_host : concerning;
}

static struct entry *find_read(struct recording *r, const struct message *request, enum compared_parts parts)
{
    struct entry *best = NULL, *previous = NULL;
    uint64_t outline = outline_of(r, request);
    EACH (entry, r->entries) {
        if (!may_match(entry, outline) || entry->call->kind != CALL_READ ||
            !requests_match(&r->sides, entry->call->request, request, parts))
            continue;
        bool unchanged = previous && same_answer(previous->call->response, entry->call->response);
        enum progress progress = unchanged ? NO_WRITES : writes_between(r, previous, entry);
        if (progress == WRITES_OWED)
            break;
        /* With no write between them, answers come in their order, as to a poll, but not before their turn.
         */
        bool is_due = best && (best->served || best->turn < entry->turn) && entry->turn <= r->turn;
        if (!best || progress == WRITES_MADE || is_due)
            best = entry;
        previous = entry;
    }
    return best;
}

struct entry *recording_find_read(struct recording *r, const struct message *request)
{
    struct entry *entry = find_read(r, request, COMPARE_WITH_HEADERS);
    return entry ? entry : find_read(r, request, COMPARE_CONTENT);
}

struct entry *recording_find_near_read(struct recording *r, const struct message *request)
{
    const struct entry *nearest = NULL;
    size_t least = SIZE_MAX;
    EACH (entry, r->entries) {
        size_t distance = entry->call->kind == CALL_READ
                              ? read_distance(&r->sides, entry->call->request, request)
                              : SIZE_MAX;
        if (distance < least) {
            least = distance;
            nearest = entry;
        }
    }
    return nearest ? recording_find_read(r, nearest->call->request) : NULL;
}

/* A reply that calls no tool lets the agent's loop come to an end. */
static bool can_be_model(struct recording *r, const struct entry *entry, const struct message *request)
{
    if (entry->call->kind == CALL_READ)
        return !matches(r, entry, request) && writes_between(r, NULL, entry) != WRITES_OWED;
    AUTO_ARENA struct arena scratch = {0};
    return entry->call->kind != CALL_MODEL ||
           model_reply_read(&scratch, entry->call->response).tools.count == 0;
}

struct entry *recording_find_similar(struct recording *r, enum call_kind kind, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison sides = r->sides;
    sides.arena = &scratch;
    struct entry *best = NULL;
    size_t least = SIZE_MAX;
    EACH (entry, r->entries) {
        const struct call *call = entry->call;
        if (call->kind != kind || !call_succeeded(call) || call->response->omitted.len ||
            call->response->unfinished || !requests_share_operation(call->request, request) ||
            !can_be_model(r, entry, request))
            continue;
        size_t distance = requests_compare(&sides, call->request, request, COMPARE_CONTENT).count;
        distance = distance * 4 + (entry->turn == r->turn ? 0U : 2U) + (entry->served ? 1U : 0U);
        if (distance < least) {
            least = distance;
            best = entry;
        }
    }
    return best;
}
