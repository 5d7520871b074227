#include "core/base/codec.h"
#include "core/case/spoken.h"
#include "report/review.h"

#include <openssl/sha.h>

enum { DIGEST_BYTES = 8 };

static struct slice digest_of(struct arena *arena, const struct buffer *parts)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (!SHA256((const uint8_t *)parts->ptr, parts->len, digest))
        abort();
    AUTO_BUFFER struct buffer hex = {0};
    hex_encode(&hex, slice_at(digest, DIGEST_BYTES));
    return arena_copy(arena, buffer_slice(&hex));
}

static void add_part(struct buffer *parts, struct slice text)
{
    buffer_printf(parts, "%zu:", text.len);
    buffer_add(parts, text);
}

static void add_new_wording(struct buffer *parts, difference_list differences)
{
    EACH (difference, differences)
        EACH (field, difference->fields)
            add_part(parts, field->after);
}

/* Envelopes are left out: their ids and times differ in every play. */
struct slice review_prose_digest(struct arena *arena, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer parts = {0};
    EACH (turn, c->turns) {
        add_part(&parts, spoken_words(&scratch, turn->request));
        add_part(&parts, spoken_words(&scratch, turn->response));
    }
    if (c->verdict) {
        add_new_wording(&parts, c->verdict->rewordings);
        add_new_wording(&parts, c->verdict->reply_differences);
    }
    return digest_of(arena, &parts);
}

struct slice review_rubric_digest(struct arena *arena, struct slice rubric)
{
    AUTO_BUFFER struct buffer parts = {0};
    for (struct slice rest = slice_without_bom(rubric); rest.len;) {
        struct slice line = slice_trim(slice_cut_line(&rest));
        if (line.len)
            add_part(&parts, line);
    }
    return digest_of(arena, &parts);
}
