/* In place of client.c, in a build without the NATS library. */
#include "core/store/nats/client.h"

#ifndef UNDERSTUDY_NATS

bool client_is_possible(const struct stream_address *address, struct error *err)
{
    error_set(err, "cannot use %s: this understudy was built without NATS", address->url);
    error_hint(err, "install libnats-dev and build it again, or use a file");
    return fail_for_now(err);
}

bool client_open(struct client *c, struct error *err)
{
    return client_is_possible(c->address, err);
}

void client_close(UNUSED struct client *c)
{
}

bool client_is_open(UNUSED const struct client *c)
{
    return false;
}

size_t client_max_payload(UNUSED const struct client *c)
{
    return 0;
}

bool client_ask(struct client *c, UNUSED struct request request, UNUSED struct answer *answer,
                struct error *err)
{
    return client_open(c, err);
}

void client_tell(UNUSED struct client *c, UNUSED const char *subject, UNUSED struct slice data)
{
}

#endif
