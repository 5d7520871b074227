#include "core/store/nats/jetstream.h"

#include "core/base/clock.h"
#include "core/base/codec.h"

#include <inttypes.h>

enum { API_NO_JETSTREAM = 10039, API_NO_STORAGE = 10047, API_NAME_IN_USE = 10058, API_STORE_FAILED = 10077 };
enum { HEADER_ROOM_BYTES = 256, MAX_PART_BYTES = 1024 * 1024, FIRST_SERVER_FAULT = 500 };

#define DEFAULT_MAX_BYTES (INT64_C(16) << 30)
#define DEFAULT_MAX_AGE_NS (NS_PER_SECOND * 30 * 24 * 3600)

uint64_t api_number(struct api_result result, const char *path)
{
    int64_t number = 0;
    return json_to_int(json_path(result.json, path), &number) && number > 0 ? (uint64_t)number : 0;
}

static bool ask_for_json(struct client *c, struct arena *arena, struct request request,
                         struct api_result *result, struct error *err)
{
    *result = (struct api_result){0};
    struct answer answer;
    if (!client_ask(c, request, &answer, err))
        return false;
    result->json = json_parse(arena, answer.data, NULL);
    if (!json_is(result->json, JSON_OBJECT)) {
        error_set(err, "JetStream does not answer for %s", c->address->url);
        error_hint(err, "start nats-server with -js");
        return fail_for_now(err);
    }
    if (!json_get(result->json, "error"))
        return true;
    result->code = (int64_t)api_number(*result, "error.err_code");
    error_set(err, "the server of %s says: %.*s", c->address->url,
              FMT(json_text(arena, json_path(result->json, "error.description"))));
    err->machine =
        api_number(*result, "error.code") >= FIRST_SERVER_FAULT && result->code != API_NO_JETSTREAM;
    return false;
}

bool jetstream_call(struct client *c, struct arena *arena, const char *verb, const char *consumer,
                    struct slice body, struct api_result *result, struct error *err)
{
    struct slice subject = arena_printf(arena, "$JS.API.%s.%s%s%s", verb, c->address->name,
                                        consumer ? "." : "", consumer ? consumer : "");
    return ask_for_json(c, arena, (struct request){subject.ptr, body}, result, err);
}

static bool create_stream(struct client *c, struct arena *arena, int64_t max_bytes, struct api_result *result,
                          struct error *err)
{
    struct slice config = arena_printf(
        arena,
        "{\"name\":\"%s\",\"subjects\":[\"" SUBJECT_PREFIX "%s.>\"],\"storage\":\"file\","
        "\"retention\":\"limits\",\"discard\":\"new\",\"max_bytes\":%" PRId64 ",\"max_age\":%" PRId64 "}",
        c->address->name, c->address->name, max_bytes, DEFAULT_MAX_AGE_NS);
    return jetstream_call(c, arena, "STREAM.CREATE", NULL, config, result, err);
}

/* The server sets a stream's whole size aside. One that has less leaves its own limit as the stream's. */
static bool make_stream(struct client *c, struct arena *arena, struct api_result *result, struct error *err)
{
    return create_stream(c, arena, DEFAULT_MAX_BYTES, result, err) ||
           (result->code && result->code != API_NAME_IN_USE && create_stream(c, arena, -1, result, err)) ||
           (result->code == API_NAME_IN_USE &&
            jetstream_call(c, arena, "STREAM.INFO", NULL, S(""), result, err));
}

static bool takes_our_subjects(const char *name, struct arena *arena, struct api_result info)
{
    EACH_JSON (subject, json_path(info.json, "config.subjects")) {
        struct slice rest = json_text(arena, subject);
        if (slice_skip(&rest, S(SUBJECT_PREFIX)) &&
            (slice_skip(&rest, slice_of(name)) || slice_skip(&rest, S("*")) ? slice_is_one_of(rest, ".> .*")
                                                                            : slice_equal(rest, S(">"))))
            return true;
    }
    return false;
}

int64_t stream_made_ns(struct api_result info)
{
    AUTO_ARENA struct arena scratch = {0};
    int64_t made_ns;
    return time_scan(json_text(&scratch, json_get(info.json, "created")), &made_ns) ? made_ns : 0;
}

bool jetstream_find(struct client *c, enum if_missing if_missing, struct stream_state *state,
                    struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct stream_address *address = c->address;
    struct api_result info;
    if (!jetstream_call(c, &scratch, "STREAM.INFO", NULL, S(""), &info, err)) {
        if (info.code != API_NO_STREAM)
            return false;
        if (if_missing == MISSING_FAILS) {
            error_set(err, "there is no stream %s", address->url);
            return fail_hint(err, "check its name; the first command that writes to it makes it");
        }
        if (!make_stream(c, &scratch, &info, err))
            return fail_while(err, "cannot make the stream");
    }
    if (!takes_our_subjects(address->name, &scratch, info)) {
        error_set(err, "the stream %s was made for other subjects", address->url);
        return fail_hint(err, "choose another name, or give it the subject " SUBJECT_PREFIX "%s.>",
                         address->name);
    }
    if (!slice_equal(json_text(&scratch, json_path(info.json, "config.retention")), S("limits"))) {
        error_set(err, "the stream %s removes messages as they are read, or if no one reads", address->url);
        return fail_hint(err, "choose another name, or make it with the retention policy 'limits'");
    }
    size_t own_limit = api_number(info, "config.max_msg_size");
    *state = (struct stream_state){api_number(info, "state.first_seq"), api_number(info, "state.last_seq"),
                                   api_number(info, "state.messages"), stream_made_ns(info),
                                   min_size(own_limit ? own_limit : SIZE_MAX, client_max_payload(c))};
    if (state->max_message_bytes >= 2 * (size_t)HEADER_ROOM_BYTES)
        return true;
    error_set(err, "%s takes only messages under %d bytes", address->url, 2 * HEADER_ROOM_BYTES);
    return fail_hint(err, "raise the server's max_payload, or the stream's max_msg_size");
}

/* For a while the server remembers even the id of a message that was purged. That one needs a new id. */
static bool publish_part(struct client *c, const struct stream_state *state, struct request request,
                         uint64_t *sequence, bool *is_duplicate, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    for (const char *id = request.id;;
         request.id = arena_printf(&scratch, "%s~%" PRIu64, id, *sequence).ptr) {
        struct api_result stored;
        if (!ask_for_json(c, &scratch, request, &stored, err)) {
            if (stored.code == API_STORE_FAILED || stored.code == API_NO_STORAGE)
                error_hint(err, "if the stream is full, raise its limits or purge what has been read");
            return false;
        }
        if (!(*sequence = api_number(stored, "seq")))
            return fail(err, "something other than JetStream answers on %s", request.subject);
        *is_duplicate = json_is(json_get(stored.json, "duplicate"), JSON_TRUE);
        if (!*is_duplicate || *sequence >= state->first)
            return true;
    }
}

struct slice jetstream_plain_id(struct slice id)
{
    return slice_cut(&id, '~');
}

/*
 * Each part names the one before, and the last goes to the subject that readers follow, so they never meet
 * half a case. A part's id covers its bytes and its place in the chain: a retry cannot splice two attempts
 * wrongly.
 */
bool jetstream_publish(struct client *c, const struct stream_state *state, struct outgoing message,
                       bool *is_duplicate, struct error *err)
{
    size_t part_bytes = min_size(state->max_message_bytes, MAX_PART_BYTES) - HEADER_ROOM_BYTES;
    struct slice rest = message.frame;
    for (uint64_t previous = 0; rest.len;) {
        AUTO_ARENA struct arena scratch = {0};
        struct slice part = slice_head(rest, part_bytes), id = parcel_id_text(&scratch, message.id);
        rest = slice_from(rest, part.len);
        if (rest.len)
            id = parcel_id_text(&scratch,
                                parcel_id_of(arena_printf(&scratch, "%s %" PRIu64, id.ptr, previous), part));
        const char *kind = rest.len ? "part" : message.is_case ? "case" : "record";
        struct slice subject = arena_printf(&scratch, SUBJECT_PREFIX "%s.%s", c->address->name, kind);
        if (!publish_part(c, state, (struct request){subject.ptr, part, id.ptr, previous}, &previous,
                          is_duplicate, err))
            return false;
    }
    return true;
}

/* Empty if it is not base64. */
static struct slice decoded(struct arena *arena, const struct json *value)
{
    AUTO_BUFFER struct buffer bytes = {0};
    return base64_decode(&bytes, json_text(arena, value)) ? buffer_move(&bytes, arena) : S("");
}

static bool get_message(struct client *c, struct arena *arena, struct slice query, struct stored *message,
                        struct error *err)
{
    *message = (struct stored){0};
    struct api_result found;
    if (!jetstream_call(c, arena, "STREAM.MSG.GET", NULL, query, &found, err))
        return found.code == API_NO_MESSAGE;
    struct slice headers = decoded(arena, json_path(found.json, "message.hdrs"));
    *message = (struct stored){
        .sequence = api_number(found, "message.seq"),
        .is_part = slice_ends_with(json_text(arena, json_path(found.json, "message.subject")), S(".part")),
        .data = decoded(arena, json_path(found.json, "message.data")),
        .id = jetstream_plain_id(nats_header(headers, HEADER_ID)),
        .previous = nats_header(headers, HEADER_PREVIOUS)};
    return true;
}

bool jetstream_get(struct client *c, struct arena *arena, uint64_t sequence, struct stored *message,
                   struct error *err)
{
    struct slice query =
        arena_printf(arena, "{\"seq\":%" PRIu64 ",\"next_by_subj\":\"" SUBJECT_PREFIX "%s.>\"}", sequence,
                     c->address->name);
    return get_message(c, arena, query, message, err);
}

static enum unpacking gather_parts(struct client *c, const struct stored *last, struct buffer *frame,
                                   struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    slice_list parts = {0};
    size_t total_bytes = 0;
    for (struct stored part = *last; part.previous.len;) {
        uint64_t wanted = 0;
        bool is_earlier = slice_to_u64(part.previous, &wanted) && wanted && wanted < part.sequence;
        if (is_earlier &&
            !get_message(c, &scratch, arena_printf(&scratch, "{\"seq\":%" PRIu64 "}", wanted), &part, err))
            return UNPACK_INTERRUPTED;
        total_bytes += part.data.len;
        if (!is_earlier || part.sequence != wanted || !part.is_part || total_bytes > MAX_PARCEL_BYTES) {
            error_set(err, "one of its parts is missing");
            return UNPACK_DAMAGED;
        }
        *list_push(&scratch, &parts) = part.data;
    }
    while (parts.count)
        buffer_add(frame, parts.items[--parts.count]);
    buffer_add(frame, last->data);
    return UNPACKED;
}

enum unpacking jetstream_unpack(struct client *c, struct arena *arena, const struct stored *last,
                                struct parcel_content *content, struct error *err)
{
    AUTO_BUFFER struct buffer frame = {0};
    enum unpacking result = gather_parts(c, last, &frame, err);
    if (result == UNPACKED && !parcel_read(content, arena, buffer_slice(&frame), err))
        result = UNPACK_DAMAGED;
    if (result == UNPACK_DAMAGED)
        error_prefix(err, "%s, message %" PRIu64, c->address->url, last->sequence);
    return result;
}
