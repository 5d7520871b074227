#include "core/store/nats/parcel.h"

#include "core/base/codec.h"
#include "core/case/case_json.h"
#include "core/store/digest.h"

#include <inttypes.h>
#include <zstd.h>

struct parcel_id parcel_id_of(struct slice scope, struct slice text)
{
    struct digest digest = {0};
    uint8_t hash[HASH_BYTES];
    digest_add(&digest, scope);
    digest_add(&digest, S("\n"));
    digest_add(&digest, text);
    digest_finish(&digest, hash);
    struct parcel_id id;
    memcpy(id.bytes, hash, sizeof(id.bytes));
    return id;
}

struct slice parcel_id_text(struct arena *arena, struct parcel_id id)
{
    AUTO_BUFFER struct buffer hex = {0};
    hex_encode(&hex, slice_at(id.bytes, sizeof(id.bytes)));
    return arena_copy(arena, buffer_slice(&hex));
}

void parcel_write_opening(struct buffer *out, const struct store_target *target)
{
    buffer_printf(out, "{\"type\":\"header\",\"format\":%d,\"redacted\":true", FIXTURE_FORMAT);
    if (target->key_id.len)
        json_write_member(out, "key_id", target->key_id);
    buffer_add(out, S("}\n"));
    buffer_add(out, target->provenance);
    if (target->provenance.len)
        buffer_add_byte(out, '\n');
}

/* Memory follows what the frame yields, and not what it claims. */
static bool decompress(struct buffer *text, struct slice frame, struct error *err)
{
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    if (!zstd)
        abort();
    unsigned long long claimed = ZSTD_getFrameContentSize(frame.ptr, frame.len);
    bool is_too_large = claimed > MAX_PARCEL_BYTES && claimed < ZSTD_CONTENTSIZE_ERROR, is_starved = false;
    ZSTD_inBuffer in = {frame.ptr, frame.len, 0};
    size_t wanted = 1;
    while (wanted && !ZSTD_isError(wanted) && !is_starved && !is_too_large) {
        ZSTD_outBuffer out = {buffer_reserve(text, ZSTD_BLOCKSIZE_MAX), ZSTD_BLOCKSIZE_MAX, 0};
        wanted = ZSTD_decompressStream(zstd, &out, &in);
        text->len += out.pos;
        is_starved = in.pos == in.size && out.pos < out.size;
        is_too_large = text->len > MAX_PARCEL_BYTES;
    }
    ZSTD_freeDCtx(zstd);
    if (is_too_large)
        return fail(err, "it passes the limit of 512 MiB");
    return (wanted == 0 && in.pos == in.size) || fail(err, "it is not one intact zstd frame");
}

static bool has_type(struct arena *arena, const struct json *record, const char *type)
{
    return slice_equal(json_text(arena, json_get(record, "type")), slice_of(type));
}

static bool check_header(struct arena *arena, const struct json *header, struct error *err)
{
    int64_t format = 0;
    if (!has_type(arena, header, "header") || !json_to_int(json_get(header, "format"), &format) || format < 1)
        return fail(err, "it does not start with a fixture's header");
    if (format > FIXTURE_FORMAT) {
        error_set(err, "it is in format %" PRId64 ", and this release reads up to format %d", format,
                  FIXTURE_FORMAT);
        return fail_hint(err, "read it with a newer understudy");
    }
    return json_is(json_get(header, "redacted"), JSON_TRUE) || fail(err, "it is not marked as redacted");
}

bool parcel_read(struct parcel_content *content, struct arena *arena, struct slice frame, struct error *err)
{
    *content = (struct parcel_content){0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_ARENA struct arena scratch = {0};
    if (!decompress(&text, frame, err))
        return false;
    struct slice rest = buffer_slice(&text);
    const struct json *header = json_parse(&scratch, slice_cut_line(&rest), NULL);
    if (!check_header(&scratch, header, err))
        return false;
    const struct json *record = json_parse(&scratch, slice_cut_line(&rest), err);
    if (rest.len && has_type(&scratch, record, "provenance")) {
        content->provenance = arena_copy(arena, record->raw);
        record = json_parse(&scratch, slice_cut_line(&rest), err);
    }
    if (!record)
        return false;
    if (rest.len)
        return fail(err, "it holds more than one record");
    if (has_type(&scratch, record, "account"))
        content->account = arena_copy(arena, record->raw);
    content->is_end = has_type(&scratch, record, "end");
    if (!has_type(&scratch, record, "case"))
        return true;
    struct agent_case *c = content->c = case_from_json(record, err);
    if (!c)
        return false;
    c->redacted = true;
    if (c->key_id.len == 0)
        c->key_id = arena_copy(&c->arena, json_text(&scratch, json_get(header, "key_id")));
    return true;
}

struct slice nats_header(struct slice block, const char *name)
{
    while (block.len) {
        struct slice line = slice_cut_line(&block);
        if (slice_equal_nocase(slice_cut(&line, ':'), slice_of(name)))
            return slice_trim(line);
    }
    return S("");
}
