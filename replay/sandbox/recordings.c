#include "replay/sandbox/recordings.h"

#include "core/base/attributes.h"

#include <fcntl.h>
#include <zlib.h>
#include <zstd.h>

/* zstd gives nothing before it has a whole block. */
enum { HEAD_BYTES = 512, PACKED_BYTES = ZSTD_BLOCKSIZE_MAX + 4096 };

#define PACKED_ENDINGS "gz zst xz bz2 lz4"
/* Most of a project's files. Not opening them keeps the start quick. */
#define CODE_ENDINGS \
    "py pyc pyi js mjs cjs jsx ts mts tsx map go rs java class rb php c h o so md html css png svg"

// clang-format off
static const struct slice capture_magics[] = {
    S_INIT("\xa1\xb2\xc3\xd4"), S_INIT("\xd4\xc3\xb2\xa1"), S_INIT("\xa1\xb2\x3c\x4d"), S_INIT("\x4d\x3c\xb2\xa1"),
    S_INIT("\xa1\xb2\xcd\x34"), S_INIT("\x34\xcd\xb2\xa1"),
};
// clang-format on

static struct slice cut_ending(struct slice *name)
{
    size_t dot = slice_find_last_byte(*name, '.');
    if (dot == NOT_FOUND)
        return S("");
    struct slice ending = slice_from(*name, dot + 1);
    name->len = dot;
    return ending;
}

static bool is_capture(struct slice head)
{
    for (size_t i = 0; i < COUNT_OF(capture_magics); i++)
        if (slice_starts_with(head, capture_magics[i]))
            return true;
    struct slice byte_order = slice_between(head, 8, 12);
    return slice_starts_with(head, S("\n\r\r\n")) &&
           (slice_equal(byte_order, S("\x1a\x2b\x3c\x4d")) || slice_equal(byte_order, S("\x4d\x3c\x2b\x1a")));
}

static bool is_hex(struct slice word, size_t at_least)
{
    for (size_t i = 0; i < word.len; i++)
        if (hex_value(word.ptr[i]) < 0)
            return false;
    return word.len >= at_least;
}

/* A key log's line is a label and two long numbers; GoReplay's is a type, an id and a time. */
static bool has_telling_line(struct slice text)
{
    struct slice line = slice_cut_line(&text);
    while (text.len && (line.len == 0 || line.ptr[0] == '#'))
        line = slice_cut_line(&text);
    struct slice label = slice_cut(&line, ' '), id = slice_cut(&line, ' '), third = slice_cut(&line, ' ');
    if (slice_is_one_of(label, "1 2 3"))
        return is_hex(id, 20) && is_hex(third, 16) && slice_contains(text, S("HTTP/1."));
    return (slice_equal(label, S("CLIENT_RANDOM")) || slice_contains(label, S("_SECRET"))) &&
           is_hex(id, 64) && is_hex(third, 64);
}

static bool is_telling_json(struct slice text)
{
    char bytes[HEAD_BYTES];
    struct slice tight = {bytes, 0};
    for (size_t i = 0; i < text.len && i < sizeof(bytes); i++)
        if (!is_space(text.ptr[i]))
            bytes[tight.len++] = text.ptr[i];
    if (slice_starts_with(tight, S("{\"log\":{")))
        return slice_contains(tight, S("\"creator\":")) || slice_contains(tight, S("\"entries\":"));
    return slice_starts_with(tight, S("{")) && slice_contains(tight, S("\"type\":\"header\"")) &&
           slice_contains(tight, S("\"format\":")) && slice_contains(tight, S("\"redacted\":"));
}

static size_t unpack_zstd(struct slice packed, void *head)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {packed.ptr, packed.len, 0};
    ZSTD_outBuffer out = {head, HEAD_BYTES, 0};
    while (context && in.pos < in.size && out.pos < out.size &&
           !ZSTD_isError(ZSTD_decompressStream(context, &out, &in)))
        continue;
    ZSTD_freeDCtx(context);
    return out.pos;
}

static size_t unpack_gzip(struct slice packed, void *head)
{
    z_stream z = {.next_in = (Bytef *)packed.ptr,
                  .avail_in = (uInt)packed.len,
                  .next_out = head,
                  .avail_out = HEAD_BYTES};
    if (inflateInit2(&z, MAX_WBITS + 16) != Z_OK)
        return 0;
    inflate(&z, Z_SYNC_FLUSH);
    inflateEnd(&z);
    return HEAD_BYTES - z.avail_out;
}

static struct slice read_start(int fd, char *bytes, size_t size)
{
    ssize_t len = pread(fd, bytes, size, 0);
    return slice_at(bytes, len > 0 ? (size_t)len : 0);
}

static struct slice read_head(int fd, char bytes[HEAD_BYTES])
{
    static char packed[PACKED_BYTES]; /* init has one thread */
    struct slice head = read_start(fd, bytes, HEAD_BYTES);
    bool is_skippable_frame = slice_equal(slice_between(head, 1, 4), S("\x2a\x4d\x18"));
    if (is_skippable_frame || slice_starts_with(head, S("\x28\xb5\x2f\xfd")))
        head.len = unpack_zstd(read_start(fd, packed, sizeof(packed)), bytes);
    else if (slice_starts_with(head, S("\x1f\x8b")))
        head.len = unpack_gzip(read_start(fd, packed, 8 * HEAD_BYTES), bytes);
    return head;
}

bool is_recording(int folder, const char *name)
{
    struct slice stem = slice_of(name), ending = cut_ending(&stem);
    if (slice_is_one_of(ending, PACKED_ENDINGS))
        ending = cut_ending(&stem);
    if (slice_is_one_of(ending, "pcap pcapng har gor"))
        return true;
    if (slice_is_one_of(ending, CODE_ENDINGS))
        return false;
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    char bytes[HEAD_BYTES];
    struct slice head = slice_without_bom(read_head(fd, bytes));
    return is_capture(head) || is_telling_json(head) || has_telling_line(head);
}

static bool is_rotation_mark(struct slice mark)
{
    if (slice_is_one_of(mark, "~ .old .bak"))
        return true;
    size_t digits = 0;
    for (size_t i = 0; i < mark.len; i++) {
        if (is_digit(mark.ptr[i]))
            digits++;
        else if (!strchr(".-_:TZ", mark.ptr[i]))
            return false;
    }
    return digits > 0;
}

bool is_rotated_copy(struct slice name, struct slice original)
{
    struct slice unpacked = name, stem = original;
    if (slice_is_one_of(cut_ending(&unpacked), PACKED_ENDINGS))
        name = unpacked;
    if (slice_skip(&name, original))
        return name.len == 0 || is_rotation_mark(name);
    struct slice ending = cut_ending(&stem);
    return ending.len && slice_equal(cut_ending(&name), ending) && slice_skip(&name, stem) && name.len &&
           !is_digit(name.ptr[0]) && is_rotation_mark(name);
}
