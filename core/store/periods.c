#include "core/store/periods.h"

#include "core/base/json.h"

#include <inttypes.h>
#include <openssl/rand.h>

bool periods_update(struct periods *p, struct slice account, bool may_be_new)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *record = json_parse(&scratch, account, NULL);
    struct slice stage = json_text(&scratch, json_get(record, "stage"));
    if (!slice_equal(json_text(&scratch, json_get(record, "type")), S("account")) ||
        json_get(record, "period"))
        return false;
    struct stage_totals *totals = NULL;
    EACH (known, p->stages)
        totals = slice_equal(known->stage, stage) ? known : totals;
    if (!totals && !may_be_new)
        return false;
    if (!totals) {
        totals = list_push(&p->arena, &p->stages);
        totals->stage = arena_copy(&p->arena, stage);
    }
    totals->latest.len = 0;
    buffer_add(&totals->latest, account);
    return true;
}

static int64_t growth(const struct json *now, const struct json *before)
{
    int64_t count = 0, earlier = 0;
    json_to_int(now, &count);
    json_to_int(before, &earlier);
    return count > earlier && earlier >= 0 ? count - earlier : 0;
}

static bool have_same(const struct json *a, const struct json *b, const char *key)
{
    const struct json *first = json_get(a, key), *second = json_get(b, key);
    return first && second ? slice_equal(first->raw, second->raw) : first == second;
}

/* Of `losses` or of `unread`. */
static const struct json *same_row(const struct json *rows, const struct json *row)
{
    EACH_JSON (other, rows)
        if (have_same(row, other, "name") && have_same(row, other, "server") &&
            have_same(row, other, "protocol") && have_same(row, other, "reason"))
            return other;
    return NULL;
}

/* Writes an object with the growth of each number in it, and returns whether any grew. */
static bool write_growth(struct buffer *out, const struct json *now, const struct json *before)
{
    bool grew = false;
    buffer_add_byte(out, '{');
    EACH_JSON (member, now) {
        json_write_comma(out);
        buffer_printf(out, "\"%.*s\":", FMT(member->key));
        int64_t more = growth(member, json_named(before, member->key));
        grew |= more > 0;
        if (json_is(member, JSON_NUMBER))
            buffer_add_number(out, more);
        else
            buffer_add(out, member->raw);
    }
    buffer_add_byte(out, '}');
    return grew;
}

static bool write_rows(struct buffer *out, const char *key, const struct json *now, const struct json *before)
{
    json_write_key(out, key);
    buffer_add_byte(out, '[');
    size_t empty = out->len;
    EACH_JSON (row, json_get(now, key)) {
        size_t start = out->len;
        json_write_comma(out);
        if (!write_growth(out, row, same_row(json_get(before, key), row)))
            out->len = start;
    }
    buffer_add_byte(out, ']');
    return out->len > empty + 1;
}

bool periods_have_new_loss(const struct periods *p)
{
    EACH (totals, p->stages) {
        AUTO_ARENA struct arena scratch = {0};
        AUTO_BUFFER struct buffer unused = {0};
        buffer_add_byte(&unused, '{');
        if (write_rows(&unused, "losses", json_parse(&scratch, buffer_slice(&totals->latest), NULL),
                       json_parse(&scratch, buffer_slice(&totals->stored), NULL)))
            return true;
    }
    return false;
}

static void write_stage(const struct periods *p, const struct stage_totals *totals, struct buffer *out)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *now = json_parse(&scratch, buffer_slice(&totals->latest), NULL);
    const struct json *before = json_parse(&scratch, buffer_slice(&totals->stored), NULL);
    size_t start = out->len;
    buffer_add(out, S("{\"type\":\"account\""));
    json_write_member(out, "stage", totals->stage);
    buffer_printf(out, ",\"period\":\"%016" PRIx64 "-%" PRIu64 "\",\"counters\":", p->writer, p->number);
    bool grew = write_growth(out, json_get(now, "counters"), json_get(before, "counters"));
    grew |= write_rows(out, "losses", now, before);
    grew |= write_rows(out, "unread", now, before);
    buffer_add(out, S("}\n"));
    if (before && !grew)
        out->len = start;
}

void periods_write(struct periods *p, struct buffer *out)
{
    if (!p->writer && RAND_bytes((unsigned char *)&p->writer, sizeof(p->writer)) != 1)
        abort();
    EACH (totals, p->stages)
        write_stage(p, totals, out);
}

void periods_advance(struct periods *p)
{
    p->number++;
    EACH (totals, p->stages) {
        totals->stored.len = 0;
        buffer_add(&totals->stored, buffer_slice(&totals->latest));
    }
}

void periods_free(struct periods *p)
{
    EACH (totals, p->stages) {
        buffer_free(&totals->latest);
        buffer_free(&totals->stored);
    }
    arena_free(&p->arena);
}
