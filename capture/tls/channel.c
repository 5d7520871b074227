#include "capture/tls/channel.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    MAX_SEARCH_BYTES = 32 * 1024 * 1024, /* decrypted to place one record under one key */
    MAX_SEARCH_RECORDS = 16 * 1024,
    MAX_HANDSHAKE_RECORDS = 16, /* of those that passed, how many may have been under an earlier key */
};

static void restart_count(struct channel *channel, uint64_t seq)
{
    channel->seq = seq;
    channel->passed = channel->maybe_passed = 0;
}

void channel_clear(struct channel *channel)
{
    record_key_clear(&channel->key);
    if (channel->inflater)
        inflateEnd(channel->inflater);
    free(TAKE(channel->inflater));
}

void channel_start(struct channel *channel, const struct session *session, enum epoch epoch)
{
    channel_clear(channel);
    channel->session = *session;
    channel->epoch = epoch;
    restart_count(channel, 0);
}

void channel_advance(struct channel *channel)
{
    struct record_key next = {0};
    if (channel->epoch == EPOCH_TRAFFIC)
        record_key_follow(&next, &channel->session, &channel->key);
    else
        channel->epoch++;
    channel_clear(channel);
    channel->key = next;
    explicit_bzero(&next, sizeof(next));
    restart_count(channel, 0);
}

static enum secret_kind kind_for(const struct channel *channel, enum epoch epoch)
{
    if (!channel->session.tls13)
        return SECRET_MASTER;
    if (epoch == EPOCH_EARLY)
        return SECRET_EARLY;
    if (epoch == EPOCH_HANDSHAKE)
        return channel->side == CLIENT ? SECRET_CLIENT_HANDSHAKE : SECRET_SERVER_HANDSHAKE;
    return channel->side == CLIENT ? SECRET_CLIENT_TRAFFIC : SECRET_SERVER_TRAFFIC;
}

static bool find_key(struct channel *channel, enum epoch epoch, int64_t now_ns, struct record_key *key)
{
    struct tls *tls = channel->tls;
    const struct session *session = &channel->session;
    for (;;) {
        const struct secret *secret = secrets_find(&tls->secrets, session->randoms[CLIENT],
                                                   kind_for(channel, epoch), session->secret_len);
        if (secret)
            return record_key_set(key, session, channel->side, secret);
        if (channel->impatient)
            return false;
        channel->impatient = !tls->on_miss || !tls->on_miss(tls->miss_user, now_ns);
    }
}

struct attempt {
    struct slice record;
    uint8_t *room;
    struct opened *opened;
};

/* `base` is the number that the record has if none was missed. */
static bool search(struct channel *channel, const struct record_key *key, uint64_t base,
                   struct attempt attempt)
{
    uint64_t first = channel->passed - min_size(channel->passed, MAX_HANDSHAKE_RECORDS);
    uint64_t reach = min_size(MAX_SEARCH_RECORDS, MAX_SEARCH_BYTES / attempt.record.len);
    uint64_t last = channel->passed + min_size(channel->maybe_passed, reach);
    for (uint64_t missed = first; missed <= last; missed++) {
        if (record_open(key, &channel->session, base + missed, attempt.record, attempt.room,
                        &attempt.opened->content)) {
            attempt.opened->missed = missed;
            restart_count(channel, base + missed + 1);
            return true;
        }
    }
    return false;
}

/* Takes `key`, which becomes the channel's if the record is under it. */
static bool search_later_key(struct channel *channel, struct record_key *key, enum epoch epoch,
                             struct attempt attempt)
{
    if (!search(channel, key, 0, attempt)) {
        record_key_clear(key);
        return false;
    }
    channel_clear(channel);
    channel->key = *key;
    explicit_bzero(key, sizeof(*key));
    channel->epoch = epoch;
    attempt.opened->rekeyed = true;
    return true;
}

enum opening channel_open(struct channel *channel, struct slice record, int64_t now_ns, uint8_t *room,
                          struct opened *opened)
{
    struct attempt attempt = {.record = record, .opened = opened};
    attempt.room = room;
    *opened = (struct opened){0};
    bool keyed = channel->key.cipher || find_key(channel, channel->epoch, now_ns, &channel->key);
    if (keyed && search(channel, &channel->key, channel->seq, attempt))
        return OPENED;
    if (!channel->session.tls13 || !(channel->passed || channel->maybe_passed))
        return keyed ? NOT_AUTHENTIC : NO_SECRET;

    /* The message that changed the keys may be among those missed. */
    struct record_key later = {0};
    if (keyed && channel->epoch == EPOCH_TRAFFIC &&
        record_key_follow(&later, &channel->session, &channel->key) &&
        search_later_key(channel, &later, EPOCH_TRAFFIC, attempt))
        return OPENED;
    for (enum epoch epoch = channel->epoch + 1; epoch <= EPOCH_TRAFFIC; epoch++) {
        keyed = find_key(channel, epoch, now_ns, &later);
        if (keyed && search_later_key(channel, &later, epoch, attempt))
            return OPENED;
    }
    return keyed ? NOT_AUTHENTIC : NO_SECRET;
}

bool channel_inflate(struct channel *channel, struct opened *opened, struct buffer *room)
{
    if (!channel->session.deflates)
        return true;
    if (!channel->inflater) {
        channel->inflater = must_alloc(sizeof(*channel->inflater));
        if (inflateInit(channel->inflater) != Z_OK)
            return false;
    }
    z_stream *z = channel->inflater;
    z->next_in = (const uint8_t *)opened->content.bytes.ptr;
    z->avail_in = (unsigned)opened->content.bytes.len;
    z->next_out = (uint8_t *)buffer_reserve(room, MAX_RECORD_BYTES);
    z->avail_out = MAX_RECORD_BYTES;
    if (opened->missed || (z->avail_in && inflate(z, Z_SYNC_FLUSH) != Z_OK) || !z->avail_out)
        return false;
    room->len = MAX_RECORD_BYTES - z->avail_out;
    opened->content.bytes = buffer_slice(room);
    return true;
}
