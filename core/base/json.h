/*
 * JSON read in place. Every value keeps the bytes it came from, so a body can be edited by span and a
 * number keeps its digits. Tree libraries lose both, and also hide all but one of a repeated key.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

enum { JSON_MAX_DEPTH = 256, JSON_MAX_VALUES = 4 * 1000 * 1000 };

enum __attribute__((packed)) json_type {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
};

struct json {
    enum json_type type;
    bool key_is_plain, text_is_plain; /* known to hold no escape: clear on changing `key` or `raw` */
    uint32_t count;                   /* of members or elements */
    struct slice raw;                 /* the value as written; a string's includes its quotes */
    struct slice key;                 /* a member's name as written, without its quotes: see json_key() */
    struct json *first;               /* member or element, in order; repeated keys are all there */
    struct json *next;
};

/* Walks members or elements. `parent` may be NULL or a scalar. */
#define EACH_JSON(child, parent) \
    for (const struct json *child = json_first(parent); child; child = child->next)

/*
 * The tree lives in `arena` and borrows `text`, which may start with a byte order mark. Strings are not
 * checked for UTF-8. `err` may be NULL; it names line and column.
 */
const struct json *json_parse(struct arena *arena, struct slice text, struct error *err);

/* All of these take NULL, and then give NULL, false or empty. */
static inline const struct json *json_first(const struct json *parent)
{
    return parent ? parent->first : NULL;
}

static inline bool json_is(const struct json *value, enum json_type type)
{
    return value && value->type == type;
}

const struct json *json_named(const struct json *object, struct slice key);

static inline const struct json *json_get(const struct json *object, const char *key)
{
    return json_named(object, slice_of(key));
}

/* Follows keys and indexes: "choices.0.message". */
const struct json *json_path(const struct json *root, const char *path);
/* A string's text, or a number's digits; empty for anything else. Borrows unless there are escapes. */
struct slice json_text(struct arena *arena, const struct json *value);
struct slice json_key(struct arena *arena, const struct json *member);
bool json_to_int(const struct json *value, int64_t *number);

/* Decodes the inside of a well-formed string. A lone surrogate becomes U+FFFD. */
void json_unescape(struct buffer *out, struct slice escaped);
/* Reads the one escape that starts `escaped`, a surrogate pair whole, and returns its length or 0. */
size_t json_read_escape(struct slice escaped, uint32_t *code_point);
/* The number of leading bytes that stand for themselves in a string. */
size_t json_plain_span(struct slice text);

/* Writes the inside of a string, escaping as little as JSON allows. Other bytes pass as they are. */
void json_escape(struct buffer *out, struct slice text);
/* The same for text that is UTF-8. For any other it returns false, and `out` is as it was. */
MUST_CHECK bool json_escape_utf8(struct buffer *out, struct slice text);
/* Writes a whole string. Bytes that are not UTF-8 become U+FFFD, so the output is always valid. */
void json_write_string(struct buffer *out, struct slice text);
/* Writes a comma unless `out` has just opened an object or array, or ends in a key. */
static inline void json_write_comma(struct buffer *out)
{
    const char *last = out->len ? &out->ptr[out->len - 1] : ":";
    if (*last != '{' && *last != '[' && *last != ':')
        buffer_add_byte(out, ',');
}

/* Writes `"key":`, after a comma if one is due. */
void json_write_key(struct buffer *out, const char *key);
/* Writes `"key":"text"`, in the same way. */
void json_write_member(struct buffer *out, const char *key, struct slice text);
void json_write_count(struct buffer *out, const char *key, uint64_t count);
