#include "tests/capture/traffic/tap.h"

enum { MAX_SHOWN_BYTES = 32 };

struct segment *talk_send(struct talk *talk, enum side from, uint8_t flags, struct slice bytes)
{
    talk->now_ns += NS_PER_MS;
    struct segment *segment = list_push(test_arena(), &talk->segments);
    *segment = (struct segment){.from = talk->ends[from],
                                .to = talk->ends[other_side(from)],
                                .seq = talk->next_seq[from],
                                .ack = talk->next_seq[other_side(from)],
                                .flags = flags,
                                .payload = bytes,
                                .time_ns = talk->now_ns};
    talk->next_seq[from] += (uint32_t)bytes.len + (flags & (SEGMENT_SYN | SEGMENT_FIN) ? 1 : 0);
    return segment;
}

struct talk talk_open(uint16_t client_port, uint32_t first_seq)
{
    struct talk talk = {
        .ends = {{{[15] = 2}, client_port}, {{[15] = 1}, 8080}},
        .next_seq = {first_seq, first_seq - 7},
        .now_ns = NS_PER_SECOND,
    };
    talk_send(&talk, CLIENT, SEGMENT_SYN, S(""));
    talk_send(&talk, SERVER, SEGMENT_SYN | SEGMENT_ACK, S(""));
    return talk;
}

void talk_say(struct talk *talk, const char *script)
{
    for (struct slice rest = slice_of(script); rest.len;) {
        struct slice part = slice_cut(&rest, '|');
        talk_send(talk, to_lower(part.ptr[0]) == 'c' ? CLIENT : SERVER, SEGMENT_ACK, slice_from(part, 1));
        talk->segments.count -= is_upper(part.ptr[0]);
    }
}

void talk_close(struct talk *talk)
{
    talk_send(talk, SERVER, SEGMENT_FIN | SEGMENT_ACK, S(""));
    talk_send(talk, CLIENT, SEGMENT_FIN | SEGMENT_ACK, S(""));
}

static void describe(struct buffer *out, const struct message *m)
{
    if (m->body.len > MAX_SHOWN_BYTES)
        buffer_printf(out, " %zu bytes", m->body.len);
    else if (m->body.len)
        buffer_printf(out, " [%.*s]", FMT(m->body));
    if (m->omitted.len)
        buffer_printf(out, " %.*s", FMT(m->omitted));
    if (m->unfinished)
        buffer_printf(out, " unfinished");
}

/* All that a receiver on another thread knows of an open exchange. */
struct shown {
    struct message request;
    const struct message *response;
};

static void on_progress(void *user UNUSED, struct exchange *exchange)
{
    *(struct shown *)exchange->owner_data = (struct shown){*exchange->request, exchange->response};
}

static void assert_all_was_shown(const struct exchange *exchange)
{
    const struct shown *shown = exchange->owner_data;
    const struct message *request = exchange->request;
    assert_int_equal(shown->request.ended_ns, request->ended_ns);
    assert_ptr_equal(shown->request.body.ptr, request->body.ptr);
    assert_int_equal(shown->request.messages.count, request->messages.count);
    if (!slice_equal(request->scheme, S("smtp")))
        assert_ptr_equal(shown->response, exchange->response);
}

static void on_begin(void *user, struct exchange *exchange)
{
    struct tap *tap = user;
    assert_true(exchange->request->host.len > 0);
    exchange->owner_data = arena_new(test_arena(), struct shown);
    on_progress(tap, exchange);
    tap->open_exchanges++;
}

static void on_end(void *user, struct exchange *exchange)
{
    struct tap *tap = user;
    assert_all_was_shown(exchange);
    tap->open_exchanges--;
    buffer_add(&tap->transcript, exchange->request->target);
    describe(&tap->transcript, exchange->request);
    if (exchange->response) {
        buffer_printf(&tap->transcript, " %d", exchange->response->status);
        describe(&tap->transcript, exchange->response);
    }
    if (exchange->refused)
        buffer_add(&tap->transcript, S(" refused"));
    buffer_add(&tap->transcript, tap->last_event = S("; "));
    exchange_free(tap->last);
    tap->last = exchange;
}

static void note_once(struct tap *tap, struct slice event)
{
    if (!slice_equal(tap->last_event, event))
        buffer_add(&tap->transcript, tap->last_event = event);
}

static void on_loss(void *user, struct endpoint client UNUSED, struct endpoint server UNUSED, int64_t from_ns,
                    int64_t until_ns)
{
    struct tap *tap = user;
    if (!tap->loss_from_ns)
        tap->loss_from_ns = from_ns;
    tap->loss_until_ns = until_ns;
    note_once(tap, S("loss; "));
}

static void on_unreadable(void *user, struct endpoint client UNUSED, struct endpoint server UNUSED,
                          enum unreadable_kind kind, int64_t now_ns UNUSED)
{
    note_once(user, kind == UNREADABLE_TLS ? S("tls; ") : S("other; "));
}

struct tap *tap_limited(struct tcp_limits limits)
{
    static const struct exchange_events events = {on_begin, on_end, on_loss, on_unreadable, on_progress};
    struct tap *tap = arena_new(test_arena(), struct tap);
    tally_init(&tap->tally);
    tap->output = (struct stream_output){.events = &events, .user = tap, .tally = &tap->tally};
    tap->output.tls = tls_new(&tap->tally);
    tap->tcp = tcp_new(&tap->output, limits);
    return tap;
}

struct tap *tap_new(void)
{
    return tap_limited((struct tcp_limits){SIZE_MAX, SIZE_MAX});
}

void tap_take(struct tap *tap, struct talk *talk)
{
    EACH (segment, talk->segments)
        tcp_segment(tap->tcp, segment);
    talk->segments.count = 0;
}

struct slice tap_transcript(const struct tap *tap)
{
    return buffer_slice(&tap->transcript);
}

struct slice tap_finish(struct tap *tap)
{
    tcp_finish(tap->tcp);
    tcp_free(TAKE(tap->tcp));
    tls_free(TAKE(tap->output.tls));
    assert_int_equal(tap->open_exchanges, 0);
    if (tap->last) {
        arena_absorb(test_arena(), &tap->last->arena);
        arena_adopt(test_arena(), tap->last, sizeof(*tap->last));
    }
    struct slice transcript = buffer_move(&tap->transcript, test_arena());
    buffer_free(&tap->transcript);
    return transcript;
}
