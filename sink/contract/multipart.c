/* The fields of a multipart/form-data body (RFC 7578). */
#include "core/wire/url.h"
#include "sink/contract/model.h"

/* Of a header such as `form-data; name="a;b"`. Its `ptr` is NULL if there is none. */
static struct slice attribute(struct slice header, const char *wanted)
{
    for (slice_cut(&header, ';'); header.len;) {
        struct slice name = slice_trim(slice_cut(&header, '='));
        header = slice_trim(header);
        bool is_quoted = slice_skip(&header, S("\""));
        struct slice value = is_quoted ? slice_cut(&header, '"') : slice_trim(slice_cut(&header, ';'));
        if (slice_is_one_of(name, wanted))
            return value.len ? value : S("");
        if (is_quoted)
            slice_cut(&header, ';');
    }
    return (struct slice){0};
}

static bool add_part(struct buffer *form, struct slice part)
{
    struct slice disposition = {0};
    for (struct slice line; (line = slice_cut_line(&part)).len;)
        if (slice_equal_nocase(slice_cut(&line, ':'), S("content-disposition")))
            disposition = line;
    struct slice name = attribute(disposition, "name"), file = attribute(disposition, "filename filename*");
    bool is_json = slice_starts_with(part, S("{")) || slice_starts_with(part, S("["));
    url_encode(form, name, URL_FORM);
    buffer_add_byte(form, '=');
    url_encode(form, file.len && !is_json ? file : part, URL_FORM);
    buffer_add_byte(form, '&');
    return name.ptr;
}

bool multipart_to_form(struct buffer *form, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice boundary = attribute(message_header(request, "content-type"), "boundary");
    struct slice delimiter = arena_printf(&scratch, "\n--%.*s", FMT(boundary)), rest = request->body;
    size_t at = slice_find(rest, slice_from(delimiter, 1));
    if (boundary.len == 0 || at == NOT_FOUND)
        return false;
    for (rest = slice_from(rest, at + delimiter.len - 1); !slice_starts_with(rest, S("--"));) {
        slice_cut_line(&rest);
        if ((at = slice_find(rest, delimiter)) == NOT_FOUND)
            return false;
        if (!add_part(form, slice_head(rest, at - (at && rest.ptr[at - 1] == '\r'))))
            return false;
        rest = slice_from(rest, at + delimiter.len);
    }
    return true;
}
