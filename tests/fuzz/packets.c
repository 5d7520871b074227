/*
 * Whatever the packets, each exchange that begins ends once, and nothing is left behind. The input is a
 * series of frames, each after a mark and two bytes: its link type, and the seconds since the last.
 */
#include "capture/traffic.h"
#include "core/base/clock.h"
#include "core/base/reader.h"
#include "tests/support/fuzz.h"

#define MARK S("\xf5\xf5")

struct watch {
    uint64_t begun, ended;
};

static void on_begin(void *user, struct exchange *exchange)
{
    assert(!exchange->owner_data && exchange->request->method.len && exchange->request->host.len);
    exchange->owner_data = user;
    ((struct watch *)user)->begun++;
}

static void on_end(void *user, struct exchange *exchange)
{
    assert(exchange->owner_data == user && exchange->request->ended_ns >= exchange->request->started_ns);
    assert(!exchange->response || exchange->response->status >= 200 || exchange->response->status == 101);
    ((struct watch *)user)->ended++;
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct exchange_events events = {on_begin, on_end, on_loss, on_unreadable};
    struct watch watch = {0};
    struct traffic *traffic = traffic_new(&events, &watch);
    struct packet packet = {.time_ns = 1};
    for (struct slice rest = slice_at(data, size); rest.len; slice_skip(&rest, MARK)) {
        struct reader r = reader_of(slice_head(rest, slice_find(rest, MARK)));
        rest = slice_from(rest, r.rest.len);
        packet.link_type = read_u8(&r);
        packet.time_ns += read_u8(&r) * NS_PER_SECOND + 1;
        packet.bytes = r.rest;
        packet.original_len = r.rest.len;
        traffic_packet(traffic, &packet);
    }
    traffic_finish(traffic);
    assert(watch.begun == watch.ended &&
           watch.ended == traffic_counters(traffic).items[TALLY_exchanges].value);
    traffic_free(traffic);
    return 0;
}
