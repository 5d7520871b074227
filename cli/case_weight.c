#include "cli/case_weight.h"

#include "core/base/json.h"
#include "core/store/store.h"

typedef size_t weigh_message(const struct message *m);

static size_t weigh_exchange(weigh_message *weigh, const struct message *request,
                             const struct message *response)
{
    return (request ? weigh(request) : 0) + (response ? weigh(response) : 0);
}

static size_t weigh_case(weigh_message *weigh, const struct agent_case *c)
{
    size_t sum = 0;
    EACH (turn, c->turns) {
        sum += weigh_exchange(weigh, turn->request, turn->response);
        EACH (call, turn->calls)
            sum += weigh_exchange(weigh, call->request, call->response);
    }
    return sum;
}

/* A frame starts with its flags, which no text does. */
static size_t count_compressed(const struct message *m)
{
    return m->body.len && (uint8_t)m->body.ptr[0] <= 3 &&
           (message_header(m, "grpc-encoding").len || message_header(m, "connect-content-encoding").len);
}

bool case_may_inflate(const struct agent_case *c)
{
    return weigh_case(count_compressed, c);
}

/* Twice for the two copies, with JSON's escapes, and a third more of what may go into base64. */
static size_t text_bytes(struct slice text)
{
    size_t short_escapes = 0, long_escapes = 0, wide = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = (uint8_t)text.ptr[i];
        short_escapes += c == '"' || c == '\\' || c == '\n';
        long_escapes += c < ' ' && c != '\n';
        wide |= c >> 7;
    }
    return 2 * text.len + short_escapes + 5 * long_escapes + wide * text.len / 3;
}

static size_t count_items(const struct message *m)
{
    enum { ITEMS_OF_ITS_OWN = 4 };
    return ITEMS_OF_ITS_OWN + m->headers.count + m->trailers.count + m->messages.count + m->cues.count;
}

static size_t message_bytes(const struct message *m)
{
    enum { MESSAGE_BYTES = 256, ITEM_BYTES = 48 };
    size_t sum = MESSAGE_BYTES + count_items(m) * ITEM_BYTES + text_bytes(m->target) + text_bytes(m->body);
    EACH (header, m->headers)
        sum += text_bytes(header->name) + text_bytes(header->value);
    EACH (trailer, m->trailers)
        sum += text_bytes(trailer->name) + text_bytes(trailer->value);
    EACH (message, m->messages)
        sum += text_bytes(message->body);
    return sum;
}

bool case_is_writable(const struct agent_case *c, size_t bytes)
{
    enum { WORST_GROWTH = 10, VALUES_PER_ITEM = 4, SMALL_BYTES = 16 * 1024 * 1024 };
    size_t held = c->arena.held_bytes;
    if (held < SMALL_BYTES && held * WORST_GROWTH <= bytes)
        return true;
    size_t writing = weigh_case(message_bytes, c), items = weigh_case(count_items, c) + c->surrogates.count;
    return held + writing <= bytes && writing < MAX_RECORD_BYTES && items * VALUES_PER_ITEM < JSON_MAX_VALUES;
}
