/*
 * Whatever a TLS connection holds, each exchange that begins ends once, none is made up, and the connection
 * is counted as undecrypted at most once. The input is a key log, then pieces, each after a mark and a byte
 * that gives its side and says whether it is lost. The seeds ask only for /a and /b.
 */
#include "capture/tls/tls.h"
#include "core/base/clock.h"
#include "core/base/reader.h"
#include "tests/support/fuzz.h"

#define MARK S("\xf5\xf5\xf5")

static void on_begin(void *open, struct exchange *exchange)
{
    assert(slice_is_one_of(exchange->request->target, "/a /b"));
    assert(slice_equal(exchange->request->scheme, S("https")));
    ++*(int *)open;
}

static void on_end(void *open, struct exchange *exchange)
{
    --*(int *)open;
    exchange_free(exchange);
}

static void on_loss(void *user UNUSED, struct endpoint client UNUSED, struct endpoint server UNUSED,
                    int64_t from_ns, int64_t until_ns)
{
    assert(from_ns > 0 && from_ns <= until_ns);
}

static void on_unreadable(void *user UNUSED, struct endpoint client UNUSED, struct endpoint server UNUSED,
                          enum unreadable_kind kind UNUSED, int64_t now_ns)
{
    assert(now_ns > 0);
}

static struct slice cut_piece(struct slice *rest)
{
    struct slice piece = slice_head(*rest, slice_find(*rest, MARK));
    *rest = slice_from(*rest, piece.len + MARK.len);
    return piece;
}

static void play(struct stream_output *output, struct slice pieces)
{
    int64_t now_ns = 1, wake_ns = 0;
    struct stream *stream =
        stream_tls(&(struct stream_context){.output = output, .opened_ns = now_ns, .wake_ns = &wake_ns});
    while (pieces.len) {
        struct reader r = reader_of(cut_piece(&pieces));
        uint8_t flags = read_u8(&r);
        enum side from = flags & 1 ? SERVER : CLIENT;
        now_ns += 30 * NS_PER_MS;
        if (wake_ns && wake_ns <= now_ns) {
            wake_ns = 0;
            stream->ops->wake(stream, now_ns);
        }
        if (r.rest.len && flags & 2)
            stream->ops->gap(stream, from, r.rest.len, now_ns);
        else if (r.rest.len)
            stream->ops->feed(stream, from, r.rest, now_ns);
    }
    stream->ops->end(stream, CLIENT, true, now_ns);
    stream->ops->end(stream, SERVER, true, now_ns);
    stream->ops->release(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct exchange_events events = {
        .on_begin = on_begin, .on_end = on_end, .on_loss = on_loss, .on_unreadable = on_unreadable};
    int open = 0;
    struct tally tally;
    tally_init(&tally);
    struct stream_output output = {.events = &events, .user = &open, .tally = &tally, .tls = tls_new(&tally)};
    struct slice rest = slice_at(data, size);
    tls_add_secrets(output.tls, cut_piece(&rest));
    play(&output, rest);

    struct undecrypted_list undecrypted = tls_undecrypted(output.tls);
    assert(open == 0 && undecrypted.count <= 1);
    EACH (row, undecrypted) {
        assert(row->reason.value == 1 && row->reason.fix && row->server.len);
        for (size_t i = 0; i < row->server.len; i++)
            assert(row->server.ptr[i] > ' ' && row->server.ptr[i] <= '~');
    }
    tls_free(output.tls);
    return 0;
}
