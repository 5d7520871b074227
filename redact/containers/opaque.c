/*
 * Images, sound, documents and archives cannot be inspected, so each becomes a small valid file of its
 * format. That file carries a keyed tag of the original: two placeholders are equal only if the originals
 * were.
 */
#include "core/base/codec.h"
#include "redact/containers/content.h"

#include <zlib.h>

#define MARK "understudy-left-out:"

enum { TAG_BYTES = 16, NOTE_BYTES = sizeof(MARK) - 1 + TAG_BYTES + TAG_BYTES, LONGEST_PLACEHOLDER = 1024 };

static void add_little(struct buffer *out, size_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        buffer_add_byte(out, (char)(value >> 8 * i));
}

static void add_repeated(struct buffer *out, char byte, size_t count)
{
    while (count--)
        buffer_add_byte(out, byte);
}

static size_t checksum(struct slice bytes)
{
    return crc32(0, (const Bytef *)bytes.ptr, (uInt)bytes.len);
}

static void add_png_chunk(struct buffer *out, struct slice type_and_data, struct slice more)
{
    buffer_add_be(out, type_and_data.len + more.len - 4, 4);
    size_t start = out->len;
    buffer_add(out, type_and_data);
    buffer_add(out, more);
    buffer_add_be(out, checksum(slice_from(buffer_slice(out), start)), 4);
}

static void write_png(struct buffer *out, struct slice note)
{
    buffer_add(out, S("\x89PNG\r\n\x1A\n"));
    add_png_chunk(out, S("IHDR"), S("\0\0\0\1\0\0\0\1\10\0\0\0\0"));
    add_png_chunk(out, S("tEXtComment\0"), note);
    add_png_chunk(out, S("IDAT"), S("\x78\x01\x01\x02\x00\xFD\xFF\x00\x80\x00\x82\x00\x81"));
    add_png_chunk(out, S("IEND"), S(""));
}

static void write_jpeg(struct buffer *out, struct slice note)
{
    buffer_add(out, S("\xFF\xD8\xFF\xE0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0\xFF\xFE"));
    buffer_add_be(out, note.len + 2, 2);
    buffer_add(out, note);
    buffer_add(out, S("\xFF\xDB\0\x43\0"));
    add_repeated(out, 1, 64);
    buffer_add(out, S("\xFF\xC0\0\x0B\x08\0\1\0\1\1\1\x11\0"));
    for (int table = 0; table < 2; table++) { /* each has one code: "no change", and "end of block" */
        buffer_add(out, table ? S("\xFF\xC4\0\x14\x10\1") : S("\xFF\xC4\0\x14\0\1"));
        add_repeated(out, 0, 16);
    }
    buffer_add(out, S("\xFF\xDA\0\x08\1\1\0\0\x3F\0\x3F\xFF\xD9"));
}

static void write_gif(struct buffer *out, struct slice note)
{
    buffer_add(out, S("GIF89a\1\0\1\0\x80\0\0\x80\x80\x80\0\0\0\x21\xFE"));
    add_little(out, note.len, 1);
    buffer_add(out, note);
    buffer_add(out, S("\0\x2C\0\0\0\0\1\0\1\0\0\2\2\x44\1\0\x3B"));
}

static void write_riff(struct buffer *out, struct slice chunks, struct slice note)
{
    buffer_add(out, S("RIFF"));
    add_little(out, chunks.len + 8 + note.len, 4);
    buffer_add(out, chunks);
    buffer_add(out, S("note"));
    add_little(out, note.len, 4);
    buffer_add(out, note);
}

static void write_webp(struct buffer *out, struct slice note)
{
    write_riff(out,
               S("WEBPVP8X\x0A\0\0\0\x10\0\0\0\0\0\0\0\0\0"
                 "VP8L\x0D\0\0\0\x2F\0\0\0\x10\x07\x10\x11\x11\x88\x88\xFE\x07\0"),
               note);
}

static void write_wav(struct buffer *out, struct slice note)
{
    enum { SILENCE_BYTES = 320 };
    AUTO_BUFFER struct buffer chunks = {0};
    buffer_add(&chunks, S("WAVEfmt \x10\0\0\0\1\0\1\0\x80\x3E\0\0\0\x7D\0\0\2\0\x10\0data"));
    add_little(&chunks, SILENCE_BYTES, 4);
    add_repeated(&chunks, 0, SILENCE_BYTES);
    write_riff(out, buffer_slice(&chunks), note);
}

static void write_mp3(struct buffer *out, struct slice note)
{
    enum { FRAMES = 5, FRAME_BYTES = 96 }; /* 32 kbit/s at 48 kHz; decoders want several to lock on */
    buffer_add(out, S("ID3\3\0\0"));
    buffer_add_be(out, 11 + note.len, 4);
    buffer_add(out, S("TIT2"));
    buffer_add_be(out, 1 + note.len, 4);
    add_repeated(out, 0, 3);
    buffer_add(out, note);
    for (int i = 0; i < FRAMES; i++) {
        buffer_add(out, S("\xFF\xFB\x14\xC0"));
        add_repeated(out, 0, FRAME_BYTES - 4);
    }
}

static void write_pdf(struct buffer *out, struct slice note)
{
    static const char *const objects[] = {"/Type/Catalog/Pages 2 0 R", "/Type/Pages/Kids[3 0 R]/Count 1",
                                          "/Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]/Resources<<>>"};
    size_t offsets[COUNT_OF(objects)];
    buffer_printf(out, "%%PDF-1.4\n%%%.*s\n", FMT(note));
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        offsets[i] = out->len;
        buffer_printf(out, "%zu 0 obj\n<<%s>>\nendobj\n", i + 1, objects[i]);
    }
    size_t table = out->len;
    buffer_add(out, S("xref\n0 4\n0000000000 65535 f \n"));
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        buffer_printf(out, "%010zu 00000 n \n", offsets[i]);
    buffer_printf(out, "trailer\n<</Size 4/Root 1 0 R>>\nstartxref\n%zu\n%%%%EOF\n", table);
}

/* What a file's header and its directory entry share. */
static void add_zip_entry(struct buffer *out, struct slice name, struct slice note)
{
    buffer_add(out, S("\x0A\0\0\0\0\0\0\0\x21\0"));
    add_little(out, checksum(note), 4);
    add_little(out, note.len, 4);
    add_little(out, note.len, 4);
    add_little(out, name.len, 4);
}

static void write_zip(struct buffer *out, struct slice note)
{
    struct slice name = S("left-out.txt");
    buffer_add(out, S("PK\3\4"));
    add_zip_entry(out, name, note);
    buffer_add(out, name);
    buffer_add(out, note);
    size_t directory = out->len;
    buffer_add(out, S("PK\1\2\x0A\0"));
    add_zip_entry(out, name, note);
    add_repeated(out, 0, 14);
    buffer_add(out, name);
    size_t end = out->len;
    buffer_add(out, S("PK\5\6\0\0\0\0\1\0\1\0"));
    add_little(out, end - directory, 4);
    add_little(out, directory, 6);
}

static void write_gzip(struct buffer *out, struct slice note)
{
    buffer_add(out, S("\x1F\x8B\x08\0\0\0\0\0\0\xFF\1"));
    add_little(out, note.len, 2);
    add_little(out, ~note.len, 2);
    buffer_add(out, note);
    add_little(out, checksum(note), 4);
    add_little(out, note.len, 4);
}

/* Its length is even, so it also passes for raw 16-bit sound. */
static void write_bare(struct buffer *out, struct slice note)
{
    buffer_add(out, note);
}

static const struct format {
    struct slice magic; /* '?' stands for any byte */
    void (*write)(struct buffer *out, struct slice note);
    bool is_weak; /* so short that a random id may start with it */
} formats[] = {
    {S_INIT("\x89PNG\r\n"), write_png},
    {S_INIT("\xFF\xD8\xFF"), write_jpeg},
    {S_INIT("GIF87a"), write_gif},
    {S_INIT("GIF89a"), write_gif},
    {S_INIT("RIFF????WEBP"), write_webp},
    {S_INIT("RIFF????WAVE"), write_wav},
    {S_INIT("ID3?\0"), write_mp3},
    {S_INIT("%PDF-"), write_pdf},
    {S_INIT("PK\3\4"), write_zip},
    {S_INIT("\x1F\x8B\x08"), write_gzip},
    {S_INIT("OggS\0"), write_bare},
    {S_INIT("fLaC\0"), write_bare},
    {S_INIT("\0???ftyp"), write_bare},
    {S_INIT("\x1A\x45\xDF\xA3"), write_bare},
    {S_INIT("II*\0"), write_bare},
    {S_INIT("MM\0*"), write_bare},
    {S_INIT("BM????\0\0\0\0"), write_bare},
    {S_INIT("\xD0\xCF\x11\xE0"), write_bare},
    {S_INIT("\x28\xB5\x2F\xFD"), write_bare},
    {S_INIT("\xFF\xFB"), write_mp3, true},
    {S_INIT("\xFF\xF3"), write_mp3, true},
    {S_INIT(""), write_bare, true},
};

static bool has_magic(struct slice bytes, struct slice magic)
{
    for (size_t i = 0; i < magic.len; i++)
        if (i == bytes.len || (magic.ptr[i] != '?' && magic.ptr[i] != bytes.ptr[i]))
            return false;
    return true;
}

static const struct format *format_of(struct slice bytes)
{
    const struct format *format = formats;
    while (!has_magic(bytes, format->magic))
        format++;
    return format;
}

bool is_opaque_format(struct slice head)
{
    return !format_of(head)->is_weak;
}

/* It must be ours to the byte, or a real file that quotes the mark would get through. */
bool is_opaque_placeholder(struct slice bytes)
{
    size_t at = bytes.len <= LONGEST_PLACEHOLDER ? slice_find(bytes, S(MARK)) : NOT_FOUND;
    struct slice note = slice_head(slice_from(bytes, at), NOTE_BYTES);
    if (note.len < NOTE_BYTES || skip_any_of(note, strlen(MARK), "0123456789abcdef") < note.len)
        return false;
    AUTO_BUFFER struct buffer ours = {0};
    format_of(bytes)->write(&ours, note);
    return slice_equal(buffer_slice(&ours), bytes);
}

static void settle_opaque(struct tree *t, struct node *node)
{
    if (!node->text.len || is_opaque_placeholder(node->text))
        return;
    uint8_t hash[KEY_BYTES];
    key_hash(t->k->key, "opaque part", node->text, hash);
    AUTO_BUFFER struct buffer note = {0};
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&note, S(MARK));
    hex_encode(&note, slice_at(hash, TAG_BYTES));
    format_of(node->text)->write(&out, buffer_slice(&note));
    node_replace(t, node, node->text, buffer_slice(&out));
    t->opaque_replaced++;
}

struct node *read_opaque(struct tree *t, struct slice bytes)
{
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = bytes, .is_container = true, .settle = settle_opaque};
    return node;
}
