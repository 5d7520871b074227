/* Follows the handshake, and hands what records hold to the inner stream. */
#include "capture/stream/protocols.h"
#include "capture/tls/connection.h"
#include "core/base/reader.h"

enum { MAX_FAILURES = 16, MAX_EARLY_BYTES = 1024 * 1024, MAX_NAME_BYTES = 253, MAX_DEPTH = 6 };

/* It comes from the wire and goes to terminals and files. */
static bool is_host_name(struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_alnum(name.ptr[i]) && !slice_contains(S("-._:[]"), slice_at(name.ptr + i, 1)))
            return false;
    return name.len && name.len <= MAX_NAME_BYTES;
}

size_t record_len(struct slice header)
{
    struct reader r = reader_of(slice_from(header, RECORD_HEADER_BYTES - 2));
    return RECORD_HEADER_BYTES + (size_t)read_be16(&r);
}

static struct stream *inner_of(struct tls_connection *c)
{
    if (c->inner)
        return c->inner;
    struct stream_context context = c->context;
    context.wake_ns = &c->inner_wake_ns;
    context.secure = true;
    c->inner =
        ++context.depth < MAX_DEPTH ? stream_sniff(&context) : stream_opaque(&context, UNREADABLE_OTHER);
    for (enum side side = CLIENT; side <= SERVER; side++)
        if (c->directions[side].ended)
            c->inner->ops->end(c->inner, side, false, context.opened_ns);
    return c->inner;
}

void note_undecrypted(struct tls_connection *c, unsigned reason, size_t len, int64_t now_ns)
{
    if (!c->counted) {
        AUTO_ARENA struct arena arena = {0};
        struct slice name = c->context.server_name;
        tls_note_undecrypted(
            c->tls, is_host_name(name) ? name : endpoint_text(&arena, c->context.ends[SERVER]), reason);
        port_set_add(&c->context.output->tls_ports, c->context.ends[SERVER].port);
    }
    c->counted = true;
    report_unreadable(&c->context, UNREADABLE_TLS, len, now_ns);
}

void abandon(struct tls_connection *c, unsigned reason, size_t len, int64_t now_ns)
{
    note_undecrypted(c, reason, len, now_ns);
    c->directions[CLIENT].abandoned = c->directions[SERVER].abandoned = true;
}

void pass_over(struct direction *d, uint64_t len, int64_t now_ns)
{
    d->unread += len;
    d->unread_ns = now_ns;
    handshake_reader_reset(&d->handshake);
    d->handshake_adrift = d->channel.epoch != EPOCH_TRAFFIC;
}

/* Exact unless records were padded. Too much is the safe error: too little would pass a head for a body. */
static void tell_missed(struct tls_connection *c, enum side from, uint64_t missed)
{
    struct direction *d = &c->directions[from];
    uint64_t records = missed - min_size(missed, d->told_missed), unread = d->unread;
    d->told_missed += records;
    d->unread = 0;
    if (!unread || (c->counted && !c->inner)) /* then the doubt has been cast already */
        return;
    uint64_t overhead = records * session_overhead(&d->channel.session);
    struct stream *inner = inner_of(c);
    inner->ops->gap(inner, from, unread > overhead ? unread - overhead : 1, d->unread_ns);
}

void tell_unread(struct tls_connection *c, enum side from)
{
    tell_missed(c, from, c->directions[from].channel.passed);
}

static void start_epoch(struct tls_connection *c, enum side side, enum epoch epoch)
{
    struct direction *d = &c->directions[side];
    channel_start(&d->channel, &c->session, epoch);
    d->handshake_adrift = false;
}

void give_up_early_data(struct tls_connection *c, unsigned reason)
{
    if (c->early != EARLY_OFFERED)
        return;
    c->early = EARLY_NONE;
    if (c->early_records.len)
        note_undecrypted(c, reason, c->early_records.len, c->early_ns);
    buffer_free(&c->early_records);
}

/* Refused data is sent again after the handshake, and must not count twice. */
static void settle_early_data(struct tls_connection *c, bool accepted)
{
    if (c->early != EARLY_OFFERED)
        return;
    c->early = accepted ? EARLY_NONE : EARLY_REFUSED;
    if (accepted) {
        start_epoch(c, CLIENT, EPOCH_EARLY);
        for (struct slice rest = buffer_slice(&c->early_records); rest.len;
             rest = slice_from(rest, record_len(rest)))
            take_record(c, CLIENT, slice_head(rest, record_len(rest)), c->early_ns);
    }
    buffer_free(&c->early_records);
}

static void take_client_hello(struct tls_connection *c, const struct handshake *hello)
{
    if (!c->greeted && is_host_name(hello->server_name)) {
        buffer_add(&c->server_name, hello->server_name);
        c->context.server_name = buffer_slice(&c->server_name);
    }
    c->greeted = true;
    c->agreed = false;
    c->early = hello->early_data ? EARLY_OFFERED : EARLY_NONE;
    memcpy(c->session.randoms[CLIENT], hello->random.ptr, RANDOM_BYTES);
}

static void take_server_hello(struct tls_connection *c, const struct handshake *hello, int64_t now_ns)
{
    if (hello->asks_retry) {
        settle_early_data(c, false);
        return;
    }
    if (!c->tls->ciphers)
        c->tls->ciphers = ciphers_new();
    struct session *session = &c->session;
    memcpy(session->randoms[SERVER], hello->random.ptr, RANDOM_BYTES);
    session->tls13 = hello->version == TLS_1_3;
    session->deflates = hello->compression == DEFLATE_COMPRESSION;
    session->encrypt_then_mac = hello->encrypt_then_mac;
    c->agreed = (session->tls13 || hello->version == TLS_1_2) && hello->compression <= DEFLATE_COMPRESSION &&
                session_choose_suite(session, c->tls->ciphers, hello->suite);
    if (!c->agreed) {
        abandon(c, TALLY_tls_unsupported, 0, now_ns);
    } else if (session->tls13) {
        start_epoch(c, CLIENT, EPOCH_HANDSHAKE);
        start_epoch(c, SERVER, EPOCH_HANDSHAKE);
    } else {
        settle_early_data(c, false);
    }
}

static bool ends_epoch(enum handshake_type type, enum epoch epoch)
{
    return type == (epoch == EPOCH_EARLY       ? END_OF_EARLY_DATA
                    : epoch == EPOCH_HANDSHAKE ? FINISHED
                                               : KEY_UPDATE);
}

static void take_handshake(struct tls_connection *c, enum side from, struct slice bytes, int64_t now_ns)
{
    struct direction *d = &c->directions[from];
    struct handshake m;
    while (!d->handshake_adrift && !d->abandoned && handshake_next(&d->handshake, &bytes, &m)) {
        if (m.malformed) {
            abandon(c, TALLY_tls_handshake_missed, 0, now_ns);
        } else if (!d->channel.session.tls13) { /* a TLS 1.2 connection may shake hands again at any time */
            if (m.type == CLIENT_HELLO && from == CLIENT)
                take_client_hello(c, &m);
            if (m.type == SERVER_HELLO && from == SERVER && c->greeted)
                take_server_hello(c, &m, now_ns);
        } else if (m.type == ENCRYPTED_EXTENSIONS && from == SERVER) {
            settle_early_data(c, m.early_data);
        } else if (ends_epoch(m.type, d->channel.epoch)) {
            channel_advance(&d->channel);
            break; /* RFC 8446, 5.1: the record ends here */
        }
    }
    if (!d->handshake.message.len)
        buffer_free(&d->handshake.message);
}

static void change_cipher(struct tls_connection *c, enum side from)
{
    if (c->agreed && !c->session.tls13)
        start_epoch(c, from, EPOCH_TRAFFIC);
}

static void take_content(struct tls_connection *c, enum side from, struct content content, int64_t now_ns)
{
    if (content.type == HANDSHAKE) {
        take_handshake(c, from, content.bytes, now_ns);
    } else if (content.type == CHANGE_CIPHER_SPEC) {
        change_cipher(c, from);
    } else if (content.type == APPLICATION_DATA && content.bytes.len) {
        if (c->directions[other_side(from)].unread)
            tell_unread(c, other_side(from));
        struct stream *inner = inner_of(c);
        inner->ops->feed(inner, from, content.bytes, now_ns);
    }
}

static void catch_up(struct tls_connection *c, enum side from, enum epoch before, const struct opened *opened)
{
    struct direction *d = &c->directions[from];
    bool only_handshake = before == EPOCH_HANDSHAKE && (d->channel.epoch == before || !opened->missed);
    if (only_handshake)
        d->unread = 0;
    tell_missed(c, from, opened->missed);
    d->told_missed = d->failures = 0;
    d->handshake_adrift &= !opened->rekeyed;
    if (from == CLIENT && c->early == EARLY_REFUSED)
        c->early = EARLY_NONE;
}

static void fail_record(struct tls_connection *c, enum side from, enum opening why, size_t len,
                        int64_t now_ns)
{
    struct direction *d = &c->directions[from];
    unsigned reason = why == NO_SECRET ? TALLY_tls_no_key : TALLY_tls_bad_record;
    if (from == CLIENT && c->early == EARLY_REFUSED && why == NOT_AUTHENTIC && !d->unread && !d->hunting &&
        ++d->failures < MAX_EARLY_BYTES / MAX_RECORD_BYTES)
        return; /* it was on its way when the server refused it */
    note_undecrypted(c, reason, len, now_ns);
    d->abandoned = why == NOT_AUTHENTIC && ++d->failures >= MAX_FAILURES;
    if (d->hunting && why == NOT_AUTHENTIC) /* it may have been no record at all */
        return;
    d->channel.passed++;
    pass_over(d, len, now_ns);
}

static bool take_sealed(struct tls_connection *c, enum side from, struct slice record, int64_t now_ns)
{
    struct direction *d = &c->directions[from];
    /* Taken, not shared: the inner stream may be TLS too. */
    struct buffer room = c->tls->plaintext;
    c->tls->plaintext = (struct buffer){0};
    struct opened opened;
    enum epoch before = d->channel.epoch;
    enum opening result = channel_open(&d->channel, record, now_ns,
                                       (uint8_t *)buffer_reserve(&room, MAX_RECORD_BYTES), &opened);
    if (result == OPENED) {
        catch_up(c, from, before, &opened);
        AUTO_BUFFER struct buffer inflated = {0};
        if (channel_inflate(&d->channel, &opened, &inflated))
            take_content(c, from, opened.content, now_ns);
        else
            abandon(c, TALLY_tls_unsupported, record.len, now_ns);
    } else {
        fail_record(c, from, result, record.len, now_ns);
    }
    buffer_free(&c->tls->plaintext);
    c->tls->plaintext = room;
    /* The server's word on early data is in its first record. */
    if (from == SERVER && (result != OPENED || opened.missed || opened.rekeyed))
        give_up_early_data(c, TALLY_tls_handshake_missed);
    return result != NOT_AUTHENTIC;
}

static void hold_early_record(struct tls_connection *c, struct slice record, int64_t now_ns)
{
    if (!c->early_records.len)
        c->early_ns = now_ns;
    buffer_add(&c->early_records, record);
    if (c->early_records.len > MAX_EARLY_BYTES)
        give_up_early_data(c, TALLY_tls_unsupported);
}

bool take_record(struct tls_connection *c, enum side from, struct slice record, int64_t now_ns)
{
    struct direction *d = &c->directions[from];
    struct content content = {(uint8_t)record.ptr[0], slice_from(record, RECORD_HEADER_BYTES)};
    bool is_data = content.type == APPLICATION_DATA;
    if (is_data && from == CLIENT && c->early == EARLY_OFFERED) {
        hold_early_record(c, record, now_ns);
        return true;
    }
    if (d->channel.epoch != EPOCH_PLAIN) /* what TLS 1.3 still sends in the clear means nothing */
        return (d->channel.session.tls13 && !is_data) || take_sealed(c, from, record, now_ns);
    if (c->greeted ? !is_data : content.type == HANDSHAKE && from == CLIENT) {
        if (content.type == CHANGE_CIPHER_SPEC && c->agreed)
            d->unread = 0; /* only the handshake came before */
        take_content(c, from, content, now_ns);
    } else if (c->agreed && d->channel.maybe_passed) { /* a gap hid the ChangeCipherSpec */
        uint64_t maybe_passed = d->channel.maybe_passed;
        change_cipher(c, from);
        d->channel.maybe_passed = maybe_passed;
        return take_sealed(c, from, record, now_ns);
    } else if (from == SERVER || c->early != EARLY_REFUSED) {
        abandon(c, TALLY_tls_handshake_missed, record.len, now_ns);
    }
    return true;
}
