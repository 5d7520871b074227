/* The first line is a path and a pattern. Whatever they select in the rest, JSON stays valid and UTF-8 whole.
 */
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "redact/redact.h"
#include "tests/support/fuzz.h"

static void check(struct slice selector, enum rule_type type, const char *action, struct slice text)
{
    struct rules *rules = rules_new();
    struct error err;
    if (rules_add(rules, &(struct rule_text){type, selector, slice_of(action)}, &err)) {
        struct key key = {0};
        struct redactor *r = redactor_new(&key);
        AUTO_BUFFER struct buffer out = {0};
        AUTO_ARENA struct arena arena = {0};
        redactor_follow(r, rules);
        redact_text(r, text, &out);
        redactor_free(r);
        /* A pattern may match the punctuation of a text that is not opened as JSON, such as "[1]". */
        bool stays_json = type == RULE_PATH && json_is(json_parse(&arena, text, NULL), JSON_OBJECT);
        assert(!stays_json || json_parse(&arena, buffer_slice(&out), NULL));
        assert(!utf8_is_valid(text) || utf8_is_valid(buffer_slice(&out)));
    }
    rules_free(rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const actions[] = {"id", "name", "mask", "drop", "keep"};
    struct slice text = slice_at(data, size), selector = slice_cut_line(&text);
    for (size_t i = 0; i < COUNT_OF(actions) && selector.len; i++) {
        check(selector, RULE_PATH, actions[i], text);
        check(selector, RULE_PATTERN, actions[i], text);
    }
    return 0;
}
