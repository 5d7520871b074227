#include "capture/keylog/keylog.h"

#include "capture/keylog/tail.h"
#include "core/base/buffer.h"

#include <poll.h>
#include <sys/queue.h>

enum { LOOK_AGAIN_MS = 2, MAX_PACKETS_PER_LOOK = 4096 };

struct waiting_packet {
    STAILQ_ENTRY(waiting_packet) link;
    struct packet packet;
    char bytes[];
};

struct keylogs {
    struct keylogs_options options;
    struct arena arena;
    LIST(struct tail *) tails;
    bool in_wait;
    bool holds_packets; /* an interface, or the writer of a pipe, drops what we do not take */
    STAILQ_HEAD(, waiting_packet) waiting;
    size_t waiting_bytes;
    enum source_status after_waiting; /* SOURCE_IDLE unless the source stopped during a wait */
    struct error failure;
    struct buffer current; /* the packet being read, which must outlast those taken during a wait */
};

static size_t read_all(struct keylogs *logs)
{
    size_t added = 0;
    EACH (tail, logs->tails)
        added += tail_read(*tail);
    return added;
}

void keylogs_read(struct keylogs *logs)
{
    if (!logs->in_wait) /* which must see for itself that secrets have come */
        read_all(logs);
}

const char *keylogs_denied(const struct keylogs *logs)
{
    EACH (tail, logs->tails)
        if (tail_denied(*tail))
            return tail_denied(*tail);
    return NULL;
}

/* Keeps the kernel's buffer empty. Returns whether there may be more to take at once. */
static bool hold_packets(struct keylogs *logs)
{
    for (size_t taken = 0; taken < MAX_PACKETS_PER_LOOK; taken++) {
        struct packet packet;
        if (logs->after_waiting != SOURCE_IDLE || logs->waiting_bytes >= logs->options.max_waiting_bytes)
            return false;
        enum source_status status = source_next(logs->options.source, &packet, &logs->failure);
        if (status != SOURCE_PACKET) {
            logs->after_waiting = status;
            return false;
        }
        struct waiting_packet *held = must_alloc(sizeof(*held) + packet.bytes.len);
        memcpy(held->bytes, packet.bytes.ptr, packet.bytes.len);
        held->packet = packet;
        held->packet.bytes.ptr = held->bytes;
        logs->waiting_bytes += sizeof(*held) + packet.bytes.len;
        STAILQ_INSERT_TAIL(&logs->waiting, held, link);
    }
    return true;
}

static bool wait_for_secrets(void *user, int64_t needed_ns)
{
    struct keylogs *logs = user;
    while (!read_all(logs)) {
        int64_t age_ns = (logs->options.live ? steady_now_ns() : clock_wall_ns()) - needed_ns;
        if (age_ns >= KEYLOG_WAIT_NS || age_ns < -NS_PER_SECOND ||
            logs->waiting_bytes >= logs->options.max_waiting_bytes)
            return false;
        logs->in_wait = true;
        logs->options.while_waiting(logs->options.user);
        logs->in_wait = false;
        if (!logs->holds_packets || !hold_packets(logs))
            (void)poll(NULL, 0, LOOK_AGAIN_MS);
    }
    return true;
}

size_t keylogs_waiting_bytes(const struct keylogs *logs)
{
    return logs->waiting_bytes;
}

static void make_current(struct keylogs *logs, struct packet *packet)
{
    logs->current.len = 0;
    buffer_add(&logs->current, packet->bytes);
    packet->bytes = buffer_slice(&logs->current);
}

enum source_status keylogs_next_packet(struct keylogs *logs, struct packet *packet, struct error *err)
{
    struct waiting_packet *held = STAILQ_FIRST(&logs->waiting);
    if (held) {
        STAILQ_REMOVE_HEAD(&logs->waiting, link);
        *packet = held->packet;
        logs->waiting_bytes -= sizeof(*held) + packet->bytes.len;
        make_current(logs, packet);
        free(held);
        return SOURCE_PACKET;
    }
    if (logs->after_waiting != SOURCE_IDLE) {
        *err = logs->failure;
        return logs->after_waiting;
    }
    enum source_status status = source_next(logs->options.source, packet, err);
    if (status == SOURCE_PACKET && logs->holds_packets)
        make_current(logs, packet);
    return status;
}

struct keylogs *keylogs_open(const struct keylogs_options *options, struct error *err)
{
    struct keylogs *logs = must_alloc(sizeof(*logs));
    logs->options = *options;
    logs->holds_packets = options->count && !source_progress(options->source).total_bytes;
    logs->after_waiting = SOURCE_IDLE;
    STAILQ_INIT(&logs->waiting);
    for (size_t i = 0; i < options->count; i++) {
        struct tail *tail = tail_open(options->paths[i], options->live, options->tls, err);
        if (!tail) {
            keylogs_close(logs);
            return NULL;
        }
        *list_push(&logs->arena, &logs->tails) = tail;
    }
    if (options->count)
        tls_on_miss(options->tls, wait_for_secrets, logs);
    return logs;
}

void keylogs_close(struct keylogs *logs)
{
    if (!logs)
        return;
    tls_on_miss(logs->options.tls, NULL, NULL);
    EACH (tail, logs->tails)
        tail_close(*tail);
    for (struct waiting_packet *held = STAILQ_FIRST(&logs->waiting), *next; held; held = next) {
        next = STAILQ_NEXT(held, link);
        free(held);
    }
    buffer_free(&logs->current);
    arena_free(&logs->arena);
    free(logs);
}
