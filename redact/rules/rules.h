/* Users' own rules, compiled. docs/privacy-rules.md says what they mean. */
#pragma once

#include "redact/fields.h"
#include "redact/redact.h"
#include "redact/trie.h"

enum action { ACTION_REPLACE, ACTION_MASK, ACTION_DROP, ACTION_KEEP };

/* Where a named value stands. */
enum site { SITE_JSON = 1, SITE_FORM = 2, SITE_HEADER = 4, SITE_ANY = 7 };

/* One step of a path: a name, an index, or in a rule any of either. */
struct step {
    struct slice name; /* folded; an index is its digits */
    bool is_index, is_wildcard;
    bool at_any_depth;
};

enum { MAX_RULE_STEPS = 32, LONGEST_RULED_NAME = 128 };

struct rule {
    enum action action;
    enum role role; /* as which a replaced value is read; ROLE_TEXT for an id */
    enum site sites;
    LIST(struct step) steps;
    struct slice host, url; /* empty for any */
    struct pattern *pattern;
};

struct rules {
    _Atomic size_t sharers; /* beside their maker */
    struct arena arena;
    LIST(struct rule) paths, fields, patterns;
    struct trie kept;
    uint64_t digest; /* of all but the scope, which a case names itself */
    bool has_limits, by_case;
};

static inline bool rule_is_limited(const struct rule *rule)
{
    return rule->host.len || rule->url.len;
}

/* Empty if there is none. Keyed, since a rule may name a person. */
struct slice rules_id(const struct rules *rules, const struct key *key, struct arena *arena);

/* Whether the rule's host and URL path are those of `request`, which may be NULL. */
bool rule_covers(const struct rule *rule, const struct message *request);
bool rule_selects(const struct rule *rule, enum site site, const struct step *path, size_t depth);

struct pattern *pattern_compile(struct slice text, struct error *err);
/* Takes NULL. */
void pattern_free(struct pattern *p);

typedef LIST(struct span) span_list;

/* Appends each match, or its group named "value". False if that takes more than linear work. */
MUST_CHECK bool pattern_find_all(const struct pattern *p, struct slice text, struct arena *arena,
                                 span_list *found);
