/* What the tests of redaction share. */
#pragma once

#include "core/base/json.h"
#include "redact/redact.h"
#include "tests/support/support.h"

/* Redacts the case, and returns the value of one counter. */
static inline uint64_t redact_counting(struct agent_case *c, const char *counter)
{
    struct key key;
    key_from_secret(&key, S("a key for the tests alone"));
    struct redactor *redactor = redactor_new(&key);
    redact_case(redactor, c);
    uint64_t count = 0;
    struct counters counters = redactor_counters(redactor);
    for (size_t i = 0; i < counters.count; i++)
        if (strcmp(counters.items[i].name, counter) == 0)
            count = counters.items[i].value;
    redactor_free(redactor);
    return count;
}

static inline uint64_t redact_counting_omissions(struct agent_case *c)
{
    return redact_counting(c, "body_uninspectable");
}

static inline struct slice field(struct slice json, const char *path)
{
    const struct json *value = json_path(json_parse(test_arena(), json, NULL), path);
    assert_non_null(value);
    return json_text(test_arena(), value);
}

static inline void assert_gone(struct slice text, const char *words)
{
    for (struct slice rest = slice_of(words); rest.len;) {
        struct slice word = slice_cut(&rest, '|');
        if (slice_find_nocase(text, word) != NOT_FOUND)
            fail_msg("%.*s is still in %.*s", FMT(word), FMT(text));
    }
}
