/* What a value must be like: `40`, `{above: 100}`, `{status: paid}`. Private to replay/expect/. */
#pragma once

#include "core/base/decimal.h"
#include "core/base/json.h"
#include "core/base/settings.h"

enum matcher_kind {
    MATCH_EQUALS,
    MATCH_CONTAINS,
    MATCH_REGEX,
    MATCH_ABOVE,
    MATCH_BELOW,
    MATCH_AT_LEAST,
    MATCH_AT_MOST,
    MATCH_ABSENT,
    MATCH_NULL,
    /* These have parts. */
    MATCH_NOT,
    MATCH_ONE_OF,
    MATCH_ALL,
    MATCH_ELEMENT, /* a list has one that fits */
    MATCH_LIST,
    MATCH_FIELDS,
};

/* A zeroed one with the kind MATCH_FIELDS or MATCH_ALL asks for nothing. */
struct matcher {
    enum matcher_kind kind;
    struct slice field; /* of a part of MATCH_FIELDS: a name or a path */
    struct slice text;
    struct decimal bound;
    const struct regex *regex;
    LIST(struct matcher) parts;
};

extern const char *const matcher_words[];

MUST_CHECK bool matcher_read(const struct settings *s, const struct yaml *node, struct matcher *m,
                             struct error *err);
/* A map whose keys all name fields. Takes NULL. */
MUST_CHECK bool matcher_read_fields(const struct settings *s, const struct yaml *map, struct matcher *m,
                                    struct error *err);
/* Adds one member such as `contains: x` to `all`. */
MUST_CHECK bool matcher_read_word(const struct settings *s, const struct yaml *member, struct matcher *all,
                                  struct error *err);
/* Text that must be contained, or else matchers. */
MUST_CHECK bool matcher_read_prose(const struct settings *s, const struct yaml *node, struct matcher *m,
                                   struct error *err);
/* "above 100", or of fields "amount 40 and currency GBP". */
struct slice matcher_text(struct arena *arena, const struct matcher *m);

/* Something that the candidate sent, and the same once redacted. Both are NULL if it is absent. */
struct value {
    const struct json *sent, *stored;
};

struct value value_field(struct arena *arena, struct value parent, struct slice name);
/* For people: "400", "\"paid\"". It shows only the redacted form, since a value cut short evades redaction.
 */
struct slice value_shown(struct arena *arena, struct value value);

struct probe {
    struct arena *arena;
    /* A fit is bad news, so one element of a list is enough where otherwise all must fit. */
    bool is_wary;
    struct slice trouble; /* why some answer could not be given; the expectation is then not met */
};

bool matcher_fits(struct probe *p, const struct matcher *m, struct value value);

struct miss {
    struct slice field;
    const struct matcher *wanted;
    struct value found;
};

typedef LIST(struct miss) miss_list;

/* Adds the innermost fields at which `value`, which stands under `field`, does not fit. */
void matcher_misses(struct probe *p, const struct matcher *m, struct slice field, struct value value,
                    miss_list *misses);
/* "amount 400 and no currency". */
struct slice misses_text(struct arena *arena, miss_list misses);
/* Whether it is a number as JSON writes one: "007" and "+44" are text. */
bool number_of(struct slice text, struct decimal *number);
