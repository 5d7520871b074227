#include "redact/knowledge.h"

#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "redact/word_table.h"

enum { TAG_BYTES = 10 };

/* Valid until the scratch buffer is next used. */
static struct slice canonical_of(struct knowledge *k, enum family family, struct slice text)
{
    k->scratch.len = 0;
    families[family].canonical(&k->scratch, text);
    return buffer_slice(&k->scratch);
}

static struct slice tag_of(struct knowledge *k, struct arena *arena, enum family family,
                           struct slice canonical)
{
    uint8_t hash[KEY_BYTES];
    key_hash(k->key, families[family].purpose, canonical, hash);
    AUTO_BUFFER struct buffer tag = {0};
    hex_encode(&tag, slice_at(hash, TAG_BYTES));
    return arena_copy(arena, buffer_slice(&tag));
}

static uint32_t length_bit(size_t len)
{
    return UINT32_C(1) << min_size(len, 31);
}

static uint32_t name_sketch(struct slice word)
{
    return sketch_of(word) % NAME_SKETCHES;
}

static void spread(struct knowledge *k, struct value *v)
{
    v->spreads = k->has[v->kind] = k->has_any = true;
    struct glyph first = glyph_at(v->canonical, 0);
    enum family family = kinds[v->kind].family;
    if (family == FAMILY_WORD) {
        uint32_t sketch = name_sketch(v->canonical);
        k->name_sketches[sketch / 64] |= UINT64_C(1) << sketch % 64;
    }
    if (family == FAMILY_WORD && first.class != GLYPH_UNSPACED)
        k->name_lengths[initial_slot(first)] |=
            length_bit(utf8_count(v->canonical)) | length_bit(utf8_count(v->original)); /* "ß" is "ss" */
    /* In an unspaced script one character is far more often part of another word than a name. */
    else if (family == FAMILY_WHOLE || (family == FAMILY_WORD && v->canonical.len > first.len))
        trie_put(k->arena, &k->wholes, v->canonical, v);
}

static struct value *add_value(struct knowledge *k, enum kind kind, struct slice canonical, struct slice text)
{
    struct value *v = arena_new(k->arena, struct value);
    *v = (struct value){.kind = kind,
                        .canonical = arena_copy(k->arena, canonical),
                        .original = text,
                        .first_lesson = k->lessons};
    map_put(&k->values[kinds[kind].family], v->canonical, v);
    k->map_bytes += 2 * (size_t)MAP_ENTRY_BYTES; /* with its surrogate's */
    k->value_lengths[byte_at(canonical, 0) & 31] |= length_bit(canonical.len);
    return v;
}

/* A value first met where it could not spread, such as a name in a mailbox, takes the stronger kind. */
static void consider_kind(struct knowledge *k, struct value *v, enum kind kind)
{
    if (!v->spreads && kinds[kind].spreads && kinds[kind].spreads(v->canonical)) {
        v->kind = kind;
        spread(k, v);
    }
}

static enum kind kind_named(struct slice name)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (slice_equal(name, slice_of(kinds[kind].name)))
            return kind;
    return KIND_IDENTIFIER;
}

void knowledge_open(struct knowledge *k)
{
    k->listed_shapes.by_shape = true;
    EACH (listed, k->c->surrogates) {
        enum kind kind = kind_named(listed->kind);
        struct slice canonical = canonical_of(k, kinds[kind].family, listed->text);
        if (canonical.len == 0)
            continue;
        struct value *v = add_value(k, kind, canonical, listed->text);
        v->surrogate = v;
        consider_kind(k, v, kind);
        map_put(&k->listed, listed->tag, v);
        if (v->spreads && kinds[kind].family == FAMILY_WHOLE)
            trie_put(k->arena, &k->listed_shapes, v->canonical, v);
    }
}

void knowledge_close(struct knowledge *k)
{
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        map_free(&k->values[family]);
        map_free(&k->chosen[family]);
        map_free(&k->unlisted[family]);
    }
    map_free(&k->listed);
    buffer_free(&k->scratch);
}

static struct value *listed_for(struct knowledge *k, enum family family, struct slice canonical)
{
    if (k->listed.count == 0 || map_get(&k->unlisted[family], canonical))
        return NULL;
    struct value *surrogate = map_get(&k->listed, tag_of(k, k->arena, family, canonical));
    if (surrogate && kinds[surrogate->kind].family == family)
        return surrogate;
    map_put(&k->unlisted[family], arena_copy(k->arena, canonical), k);
    return NULL;
}

static struct value *add_raw_value(struct knowledge *k, enum kind kind, struct slice canonical,
                                   struct slice text, struct value *surrogate)
{
    struct value *v = add_value(k, kind, canonical, text);
    v->surrogate = surrogate;
    if (surrogate)
        consider_kind(k, v, surrogate->kind);
    return v;
}

struct value *knowledge_learn(struct knowledge *k, enum kind kind, struct slice text)
{
    if (k->reads_our_words && kind == KIND_NAME && text.len && text.ptr[0] >= 'a' && text.ptr[0] <= 'z')
        return NULL;
    enum family family = kinds[kind].family;
    struct slice canonical = canonical_of(k, family, text);
    if (canonical.len == 0 || !has_room(k, 0))
        return NULL;
    k->lessons++;
    struct value *v = map_get(&k->values[family], canonical);
    if (!v)
        v = add_raw_value(k, kind, canonical, text, listed_for(k, family, canonical));
    if (!value_is_surrogate(v))
        consider_kind(k, v, kind);
    return v;
}

void knowledge_recall(struct knowledge *k, enum family family, struct slice text)
{
    struct slice canonical = canonical_of(k, family, text);
    if (canonical.len == 0 || map_get(&k->values[family], canonical))
        return;
    struct value *surrogate = listed_for(k, family, canonical);
    if (surrogate)
        add_raw_value(k, surrogate->kind, canonical, text, surrogate);
}

struct value *knowledge_find(struct knowledge *k, enum family family, struct slice text)
{
    return map_get(&k->values[family], canonical_of(k, family, text));
}

bool knowledge_may_hold(const struct knowledge *k, struct slice word)
{
    return k->value_lengths[byte_at(word, 0) & 31] & length_bit(word.len) || !is_ascii(word);
}

struct value *knowledge_find_name(struct knowledge *k, struct slice word)
{
    if (word.len == 0)
        return NULL;
    uint32_t sketch = name_sketch(word);
    if (!(k->name_sketches[sketch / 64] >> sketch % 64 & 1) && is_ascii(word))
        return NULL;
    struct value *v = knowledge_find(k, FAMILY_WORD, word);
    return v && v->spreads ? v : NULL;
}

static struct slice spell(struct knowledge *k, const struct value *v, struct slice original,
                          struct arena *arena)
{
    k->scratch.len = 0;
    families[kinds[v->kind].family].spell(&k->scratch, v->surrogate->canonical, original);
    return arena_copy(arena, buffer_slice(&k->scratch));
}

static void choose_surrogate(struct knowledge *k, struct value *v)
{
    const struct kind_def *kind = &kinds[v->kind];
    struct dice dice = {.key = k->key, .now_ns = case_started_ns(k->c)};
    key_hash(k->key, "surrogate seed", v->canonical, dice.pool);
    struct slice made;
    do {
        k->scratch.len = 0;
        kind->make(&k->scratch, &dice, v->original);
        made = buffer_slice(&k->scratch);
        dice.attempt++;
    } while (map_get(&k->values[kind->family], made) || map_get(&k->chosen[kind->family], made));
    v->surrogate = arena_new(k->arena, struct value);
    *v->surrogate = (struct value){v->kind, arena_copy(k->arena, made), .surrogate = v->surrogate};
    map_put(&k->chosen[kind->family], v->surrogate->canonical, v->surrogate);

    struct arena *kept = &k->c->arena;
    struct surrogate listed = {slice_of(kind->name), spell(k, v, v->original, kept),
                               tag_of(k, kept, kind->family, v->canonical)};
    *list_push(kept, &k->c->surrogates) = listed;
    k->counts[v->kind].value++;
}

struct slice knowledge_replace(struct knowledge *k, struct value *v, struct slice original)
{
    if (!v->surrogate)
        choose_surrogate(k, v);
    return spell(k, v, original, k->arena);
}
