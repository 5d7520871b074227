#include "report/generic.h"

#include "core/case/compare.h"
#include "core/case/money.h"
#include "core/case/operation.h"
#include "core/wire/url.h"
#include "report/assessment.h"

enum { MAX_DIGITS_IN_NAME = 2, MAX_ADDRESS_BYTES = 254 };

static size_t span(struct slice text, const char *others)
{
    size_t len = 0;
    while (len < text.len && (is_alnum(text.ptr[len]) || (text.ptr[len] & 0x80) ||
                              (text.ptr[len] && strchr(others, text.ptr[len]))))
        len++;
    return len;
}

static bool is_surrogate(const struct agent_case *c, struct slice word, bool in_any_case)
{
    if (c)
        EACH (surrogate, c->surrogates)
            if (in_any_case ? slice_equal_nocase(surrogate->text, word) : slice_equal(surrogate->text, word))
                return true;
    return false;
}

/* "mia-li" */
static bool is_made_of_surrogates(const struct agent_case *c, struct slice segment)
{
    if (is_surrogate(c, segment, true))
        return true;
    for (size_t len; segment.len; segment = slice_from(segment, len + 1)) {
        len = span(segment, "");
        if (!is_surrogate(c, slice_head(segment, len), true))
            return false;
    }
    return true;
}

/* "v2" and "v1beta1" */
static bool is_version(struct slice word)
{
    return word.len > 1 && word.ptr[0] == 'v' && is_digit(word.ptr[1]) &&
           (slice_contains(word, S("alpha")) || slice_contains(word, S("beta")) || !segment_is_id(word));
}

/* Dots join the words of "shop.v1.Orders" as they do those of "7.json". */
static bool is_id_in_path(const struct agent_case *c, struct slice segment)
{
    if (segment.len && (segment.ptr[0] == '{' || is_made_of_surrogates(c, segment)))
        return true;
    while (segment.len) {
        struct slice word = slice_cut(&segment, '.');
        if (segment_is_id(word) && !is_version(word) &&
            !slice_is_one_of(word, "oauth1 oauth2 2fa 3ds s3 ec2 ipv4 ipv6"))
            return true;
    }
    return false;
}

static void write_path(struct buffer *out, const struct agent_case *c, struct slice path)
{
    while (path.len) {
        /* A colon sets off the verb of "/orders/7:cancel". */
        size_t len = min_size(min_size(slice_find_byte(path, '/'), slice_find_byte(path, ':')), path.len);
        buffer_add(out, is_id_in_path(c, slice_head(path, len)) ? S("{id}") : slice_head(path, len));
        buffer_add(out, slice_between(path, len, len + 1));
        path = slice_from(path, len + 1);
    }
}

struct slice generic_request(struct arena *arena, const struct agent_case *c, struct slice method,
                             struct slice target)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_printf(&out, "%.*s%s", FMT(method), method.len && target.len ? " " : "");
    write_path(&out, c, target_path(target));
    return buffer_move(&out, arena);
}

/* Outside a path, a word with a digit may well be a name: "line2", "s3_upload". */
static bool is_id_word(struct slice word)
{
    size_t digits = 0, runs = 0, first = 0;
    bool has_lower = false;
    for (size_t i = 0; i < word.len; i++) {
        has_lower |= is_lower(word.ptr[i]);
        if (!is_digit(word.ptr[i]))
            continue;
        first = digits++ ? first : i;
        runs += i == 0 || !is_digit(word.ptr[i - 1]);
    }
    bool is_name = runs == 1 && digits <= MAX_DIGITS_IN_NAME && first && is_alpha(word.ptr[first - 1]) &&
                   (has_lower || first + digits == word.len);
    return digits && !is_name;
}

/* Writes the word that starts `text`, or else its first byte, and returns how much that took. */
static size_t write_word(struct buffer *out, const struct agent_case *c, struct slice text)
{
    size_t len = span(text, "_-");
    if (len == 0 && text.ptr[0] == '/') {
        struct slice path = slice_head(text, span(text, "/_-.:@%+~*{}=?&"));
        while (strchr(".:", path.ptr[path.len - 1]))
            path.len--;
        write_path(out, c, target_path(path));
        return path.len;
    }
    struct slice word = slice_head(text, max_size(len, 1));
    buffer_add(out, is_id_word(word) || is_surrogate(c, word, false) ? S("{id}") : word);
    return word.len;
}

/* The length of the "[12]" that starts `text`, or 0. */
static size_t index_length(struct slice text)
{
    size_t len = 1;
    while (text.ptr[0] == '[' && len < text.len && is_digit(text.ptr[len]))
        len++;
    return len > 1 && len < text.len && text.ptr[len] == ']' ? len + 1 : 0;
}

struct slice generic_field(struct arena *arena, struct slice field)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t len; field.len; field = slice_from(field, len)) {
        len = index_length(field);
        if (len)
            buffer_add(&out, S("[]"));
        else
            len = write_word(&out, NULL, field);
    }
    return buffer_move(&out, arena);
}

/* The length of the "1,200.50 GBP" or "30s" that starts `text`, or 0. */
static size_t figure_length(struct slice text)
{
    size_t sign = text.ptr[0] == '-', len = sign;
    while (len < text.len &&
           (is_digit(text.ptr[len]) || (len > sign && (text.ptr[len] == '.' || text.ptr[len] == ',') &&
                                        len + 1 < text.len && is_digit(text.ptr[len + 1]))))
        len++;
    struct slice rest = slice_from(text, len), unit = slice_head(rest, span(rest, "_-"));
    if (len == sign || (unit.len && !slice_is_one_of(unit, "ms s m h d k")))
        return 0;
    if (unit.len || !slice_skip(&rest, S(" ")))
        return len + unit.len;
    struct slice code = slice_head(rest, span(rest, "_-"));
    return code.len && is_upper(code.ptr[0]) && currency_places(code) >= 0 ? len + 1 + code.len : len;
}

/* The length of the email address that starts `text`, or 0. */
static size_t address_length(struct slice text)
{
    size_t len = span(slice_head(text, MAX_ADDRESS_BYTES), "_-.+@");
    while (len && text.ptr[len - 1] == '.')
        len--;
    return is_alnum(text.ptr[0]) && slice_contains(slice_head(text, len), S("@")) ? len : 0;
}

struct slice generic_sentence(struct arena *arena, const struct agent_case *c, struct slice sentence)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t len; sentence.len; sentence = slice_from(sentence, len)) {
        len = address_length(sentence);
        if (len) {
            buffer_add(&out, S("{id}"));
            continue;
        }
        len = figure_length(sentence);
        struct slice written = buffer_slice(&out);
        if (len == 0)
            len = write_word(&out, c, sentence);
        else if (slice_ends_with(written, S("status "))) /* a 401 and a 500 have different cures */
            buffer_add(&out, slice_head(sentence, len));
        else if (!slice_ends_with(written, S("[")))
            buffer_add_byte(&out, 'N');
    }
    return buffer_move(&out, arena);
}

struct slice report_name(struct arena *arena, const struct call *call)
{
    if (call->tool.len)
        return call->tool;
    AUTO_ARENA struct arena scratch = {0};
    struct slice operation = operation_of(&scratch, call->request).name;
    return operation.len ? arena_copy(arena, operation)
                         : generic_request(arena, NULL, call->request->method, call->request->target);
}
