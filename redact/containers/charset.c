/* Text that is not UTF-8. It is read through iconv, and written back in its own charset. */
#include "core/base/utf8.h"
#include "redact/containers/content.h"

#include <errno.h>
#include <iconv.h>

enum { DECLARATION_BYTES = 1024, LONGEST_LABEL = 24 };

/* Only these reach iconv, since traffic must not choose which code it loads. Labels mean what they do on the
 * web, which is often a superset. */
static const struct {
    const char *name, *labels;
} charsets[] = {
    {"WINDOWS-1252", "windows-1252 cp1252 iso-8859-1 iso8859-1 latin1 latin-1 us-ascii ascii"},
    {"UTF-16LE", "utf-16 utf-16le"},
    {"UTF-16BE", "utf-16be"},
    {"CP932", "shift_jis shift-jis sjis x-sjis windows-31j cp932"},
    {"EUC-JP", "euc-jp"},
    {"ISO-2022-JP", "iso-2022-jp"},
    {"GB18030", "gb18030 gbk gb2312 cp936"},
    {"BIG5", "big5"},
    {"CP949", "euc-kr ks_c_5601-1987 cp949"},
    {"CP874", "tis-620 windows-874 iso-8859-11 cp874"},
    {"KOI8-R", "koi8-r"},
    {"KOI8-U", "koi8-u"},
    {"ISO-8859-2", "iso-8859-2 latin2"},
    {"ISO-8859-5", "iso-8859-5"},
    {"ISO-8859-7", "iso-8859-7"},
    {"ISO-8859-15", "iso-8859-15 latin9"},
    {"WINDOWS-1250", "windows-1250 cp1250"},
    {"WINDOWS-1251", "windows-1251 cp1251"},
    {"WINDOWS-1253", "windows-1253 cp1253"},
    {"WINDOWS-1254", "windows-1254 cp1254 iso-8859-9"},
    {"WINDOWS-1255", "windows-1255 cp1255 iso-8859-8"},
    {"WINDOWS-1256", "windows-1256 cp1256"},
    {"WINDOWS-1257", "windows-1257 cp1257"},
    {"WINDOWS-1258", "windows-1258 cp1258"},
};

/* Stops at what it cannot convert, leaves that in `rest`, and returns the cause or 0. */
static int convert_some(iconv_t converter, struct slice *rest, struct buffer *out)
{
    size_t room = rest->len * 4 + 16, left = room;
    char *to = buffer_reserve(out, room), *from;
    memcpy((void *)&from, (const void *)&rest->ptr, sizeof(from)); /* iconv only reads through it */
    size_t unread = rest->len;
    int cause = iconv(converter, &from, &unread, &to, &left) == SIZE_MAX ? errno : 0;
    iconv(converter, NULL, NULL, &to, &left);
    *rest = slice_from(*rest, rest->len - unread);
    out->len += room - left;
    return cause;
}

static bool decode(struct buffer *out, struct slice bytes, const char *charset)
{
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return false;
    out->len = 0;
    int cause = convert_some(converter, &bytes, out);
    iconv_close(converter);
    /* A body that was cut off may end within a character. */
    return (cause == 0 || cause == EINVAL) && slice_find_byte(buffer_slice(out), '\0') == NOT_FOUND;
}

static void write_charset(struct buffer *out, struct slice text, struct slice charset)
{
    iconv_t converter = iconv_open(charset.ptr, "UTF-8");
    if ((intptr_t)converter == -1)
        return;
    while (text.len && convert_some(converter, &text, out)) {
        uint32_t lacking;
        struct slice stand_in = S("?");
        text = slice_from(text, max_size(1, utf8_decode(text, &lacking)));
        convert_some(converter, &stand_in, out);
    }
    iconv_close(converter);
}

/* From <?xml encoding="..."?> or <meta charset="...">. */
static struct slice declared_within(struct slice bytes)
{
    struct slice head = slice_trim(slice_head(bytes, DECLARATION_BYTES));
    if (!slice_starts_with(head, S("<")) || utf8_is_valid(bytes))
        return (struct slice){0};
    struct slice key = slice_starts_with(head, S("<?xml")) ? S("encoding=") : S("charset=");
    size_t start = slice_find_nocase(head, key);
    if (start == NOT_FOUND)
        return (struct slice){0};
    size_t end = start = skip_any_of(head, start + key.len, "\"'");
    while (is_alnum(byte_at(head, end)) || is_any_of(byte_at(head, end), "-_"))
        end++;
    return slice_between(head, start, end);
}

static const char *charset_of(struct slice bytes, struct slice type)
{
    if (slice_starts_with(bytes, S("\xFF\xFE\0\0")))
        return "UTF-32LE";
    if (slice_starts_with(bytes, S("\0\0\xFE\xFF")))
        return "UTF-32BE";
    if (slice_starts_with(bytes, S("\xFF\xFE")))
        return "UTF-16LE";
    if (slice_starts_with(bytes, S("\xFE\xFF")))
        return "UTF-16BE";
    struct slice label = header_parameter(type, "charset");
    if (!label.len)
        label = declared_within(bytes);
    if (!label.len || label.len > LONGEST_LABEL || slice_equal_nocase(label, S("utf-8")))
        return NULL;
    if (slice_equal_nocase(label, S("utf-16")) && slice_starts_with(bytes, S("\0")))
        return "UTF-16BE";
    /* Servers often mislabel UTF-8, whereas other text is seldom valid UTF-8 by chance. */
    if (is_plain_text(bytes))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(charsets); i++)
        if (slice_is_one_of(label, charsets[i].labels))
            return charsets[i].name;
    return NULL;
}

static struct node *read_decoded(struct tree *t, struct slice bytes, const char *charset, struct slice type,
                                 struct field field)
{
    AUTO_BUFFER struct buffer decoded = {0};
    if (!decode(&decoded, bytes, charset))
        return NULL;
    struct node *inner = read_content(t, buffer_move(&decoded, t->arena), slice_cut(&type, ';'), field);
    return node_around(t, bytes, inner, write_charset, slice_of(charset));
}

struct node *read_charset(struct tree *t, struct slice bytes, struct slice type, struct field field)
{
    const char *charset = charset_of(bytes, type);
    return charset ? read_decoded(t, bytes, charset, type, field) : NULL;
}

/* HTTP lets a header or a target carry Latin-1 unannounced. */
bool open_latin1(struct tree *t, struct node *node)
{
    struct slice text = node->text;
    uint32_t code_point;
    /* One whole character shows UTF-8 that was only cut off. */
    for (size_t at = ascii_span(text); at < text.len; at++)
        if ((uint8_t)text.ptr[at] >= 0x80 && utf8_decode(slice_from(text, at), &code_point))
            return false;
    return node_adopt(t, node, read_decoded(t, text, "ISO-8859-1", S(""), node->field));
}

/* A byte order mark would keep the text after it from being recognised. */
bool open_marked_text(struct tree *t, struct node *node)
{
    struct slice text = slice_without_bom(node->text);
    if (text.len == node->text.len)
        return false;
    part_attach(t, node, text, ENCODING_NONE, tree_read_field(t, text, node->field, NULL));
    return true;
}
