/* Encoded text is one harmless field that decodes to itself, and splitting a target loses nothing. */
#include "core/wire/url.h"
#include "tests/support/fuzz.h"

static void check_coding(struct slice text, enum url_part part)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer encoded = {0};
    url_encode(&encoded, text, part);
    for (size_t i = 0; i < encoded.len; i++)
        assert(is_alnum(encoded.ptr[i]) || slice_find_byte(S("-._~%+"), encoded.ptr[i]) != NOT_FOUND);
    assert(slice_equal(url_decode(&arena, buffer_slice(&encoded), part), text));
    assert(url_decode(&arena, text, part).len <= text.len);
}

static size_t count_content(struct slice text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] != '&' && text.ptr[i] != '=';
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = slice_at(data, size), path = target_path(text), query = target_query(text);
    check_coding(text, URL_PATH);
    check_coding(text, URL_FORM);
    assert(slice_starts_with(text, host_without_port(text)));
    assert(path.len + slice_contains(text, S("?")) + query.len == size);

    size_t content = 0;
    for (struct slice rest = query, name, value; form_next(&rest, &name, &value);) {
        assert(!slice_contains(name, S("=")) && !slice_contains(value, S("&")));
        content += count_content(name) + count_content(value);
    }
    assert(content == count_content(query));
    return 0;
}
