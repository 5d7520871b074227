#include "capture/tls/shared.h"

enum { MAX_SERVERS_NAMED = 256 };

struct tls *tls_new(struct tally *tally)
{
    struct tls *tls = must_alloc(sizeof(*tls));
    tls->tally = tally;
    return tls;
}

void tls_limit_secrets(struct tls *tls, size_t bytes)
{
    tls->secrets.max_sessions = bytes / LOGGED_SESSION_BYTES;
}

size_t tls_secrets_bytes(const struct tls *tls)
{
    return tls->secrets.sessions.count * LOGGED_SESSION_BYTES;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    secrets_free(&tls->secrets);
    ciphers_free(tls->ciphers);
    buffer_free(&tls->plaintext);
    arena_free(&tls->arena);
    free(tls);
}

size_t tls_add_secrets(struct tls *tls, struct slice text)
{
    size_t added = secrets_add(&tls->secrets, text);
    tally_of(tls->tally, tls_secrets_forgotten) = tls->secrets.forgotten_unused;
    return added;
}

void tls_on_miss(struct tls *tls, tls_miss_handler *handler, void *user)
{
    tls->on_miss = handler;
    tls->miss_user = user;
}

static struct undecrypted *find_row(struct tls *tls, struct slice server, const struct counter *reason)
{
    EACH (row, tls->undecrypted)
        if (row->reason.name == reason->name && slice_equal(row->server, server))
            return row;
    return NULL;
}

void tls_note_undecrypted(struct tls *tls, struct slice server, unsigned reason)
{
    struct counter *total = &tls->tally->items[reason];
    total->value++;
    struct undecrypted *row = find_row(tls, server, total);
    if (!row && tls->undecrypted.count >= MAX_SERVERS_NAMED) {
        server = S("other servers");
        row = find_row(tls, server, total);
    }
    if (!row) {
        row = list_push(&tls->arena, &tls->undecrypted);
        *row = (struct undecrypted){arena_copy(&tls->arena, server), *total};
        row->reason.value = 0;
    }
    row->reason.value++;
}

struct undecrypted_list tls_undecrypted(const struct tls *tls)
{
    return (struct undecrypted_list){tls->undecrypted.items, tls->undecrypted.count};
}
