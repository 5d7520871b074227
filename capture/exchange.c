#include "capture/exchange.h"

#include "core/base/spares.h"

#include <arpa/inet.h>

_Static_assert(sizeof(struct exchange) <= MIN_SPARE_BYTES,
               "it takes a spare block, since another thread may free it");

struct slice endpoint_text(struct arena *arena, struct endpoint endpoint)
{
    struct in6_addr address;
    memcpy(&address, endpoint.address, sizeof(address));
    char text[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return arena_printf(arena, "%s:%u", inet_ntop(AF_INET, &address.s6_addr[12], text, sizeof(text)),
                            endpoint.port);
    return arena_printf(arena, "[%s]:%u", inet_ntop(AF_INET6, &address, text, sizeof(text)), endpoint.port);
}

struct exchange *exchange_new(struct endpoint client, struct endpoint server)
{
    struct exchange *exchange = spares_take(MIN_SPARE_BYTES);
    *exchange = (struct exchange){.client = client, .server = server};
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    if (!exchange)
        return;
    arena_free(&exchange->arena);
    spares_give_back(exchange, MIN_SPARE_BYTES);
}
