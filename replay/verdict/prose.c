#include "replay/verdict/prose.h"

#include "core/base/map.h"

enum { MIN_PROSE_WORDS = 4, MIN_PROSE_BYTES = 20, MIN_UNSPACED_CHARACTERS = 12, STEM_BYTES = 4 };

static const struct slice currency_signs[] = {S_INIT("$"), S_INIT("£"), S_INIT("€"), S_INIT("¥"),
                                              S_INIT("₹"), S_INIT("₩"), S_INIT("%")};
static const char *const number_words[] = {"zero",  "",      "two",  "three", "four",   "five",  "six",
                                           "seven", "eight", "nine", "ten",   "eleven", "twelve"};
static const char calendar_words[] =
    "january february march april may june july august september october "
    "november december monday tuesday wednesday thursday friday saturday sunday";
static const char empty_words[] =
    "about anything could does else from have just like okay please shall should "
    "that there this want what will wish with would your";

static bool joins_word(char c)
{
    return c && strchr("_-.,:/@+=", c);
}

/* A run of letters and digits with the punctuation inside it, and a number's sign. Empty at the end. */
static struct slice next_word(struct slice *rest)
{
    size_t start = 0;
    while (start < rest->len && !is_alnum(rest->ptr[start]))
        start++;
    size_t end = start;
    for (size_t i = start; i < rest->len && (is_alnum(rest->ptr[i]) || joins_word(rest->ptr[i])); i++)
        end = is_alnum(rest->ptr[i]) ? i + 1 : end;
    if (start > 0 && start < end && is_digit(rest->ptr[start]) &&
        (rest->ptr[start - 1] == '-' || rest->ptr[start - 1] == '.'))
        start--;
    struct slice word = slice_between(*rest, start, end);
    *rest = slice_from(*rest, end > start ? end : rest->len);
    return word;
}

/* A number, a code in capitals, an address, a link or an identifier. */
static bool is_fact(struct slice word)
{
    size_t capitals = 0;
    for (size_t i = 0; i < word.len; i++) {
        if (is_digit(word.ptr[i]) || strchr("@_/", word.ptr[i]) || (word.ptr[i] == '.' && word.len > 4))
            return true;
        capitals += is_upper(word.ptr[i]);
    }
    return (capitals > 2 && capitals == word.len) ||
           (is_upper(word.ptr[0]) && slice_is_one_of(word, calendar_words));
}

/* Empty if the word states no fact. "40.00" is "40", and "three" is "3". */
static struct slice fact_of(struct arena *arena, struct slice word)
{
    for (size_t i = 0; i < COUNT_OF(number_words); i++)
        if (slice_equal_nocase(word, slice_of(number_words[i])))
            return arena_printf(arena, "%zu", i);
    if (!is_fact(word))
        return S("");
    uint64_t whole;
    if (slice_ends_with(word, S(".00")) && slice_to_u64(slice_head(word, word.len - 3), &whole))
        word.len -= 3;
    return word;
}

static void add_to_set(struct map *set, struct slice member)
{
    if (member.len)
        map_put(set, member, set);
}

static size_t count_shared(const struct map *first, const struct map *second)
{
    size_t shared = 0, cursor = 0;
    for (const struct map_entry *entry; (entry = map_next(first, &cursor));)
        shared += map_get(second, entry->key) != NULL;
    return shared;
}

static void collect_facts(struct arena *arena, struct map *facts, struct slice text)
{
    for (size_t i = 0; i < COUNT_OF(currency_signs); i++)
        if (slice_contains(text, currency_signs[i]))
            add_to_set(facts, currency_signs[i]);
    for (struct slice word; (word = next_word(&text)).len;)
        add_to_set(facts, fact_of(arena, word));
}

static bool state_the_same(struct arena *arena, struct slice first, struct slice second)
{
    AUTO_MAP struct map ours = {0};
    AUTO_MAP struct map theirs = {0};
    collect_facts(arena, &ours, first);
    collect_facts(arena, &theirs, second);
    return ours.count == theirs.count && count_shared(&ours, &theirs) == ours.count;
}

/* However long its value, such a field names or selects something, or is run by a machine. */
static bool is_exact_field(struct slice key)
{
    static const char *const parts[] = {"name",   "address", "street", "city",   "line1",    "line2",
                                        "status", "state",   "type",   "categ",  "sql",      "query",
                                        "filter", "command", "code",   "recipi", "password", "location"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (slice_find_nocase(key, slice_of(parts[i])) != NOT_FOUND)
            return true;
    return slice_ends_with_nocase(key, S("_id")) || slice_ends_with(key, S("Id")) ||
           slice_is_one_of(key, "id to cc bcc from cmd script action decision kind tag tags label labels "
                                "item product plan option assignee");
}

/* Sentences: several words, not nearly all capitalised as names are; or a script that has no spaces. */
static bool is_free_text(struct slice text)
{
    if (text.len < MIN_PROSE_BYTES || slice_contains(text, S("{")) || slice_contains(text, S(" = ")))
        return false;
    size_t words = 0, plain = 0, unspaced = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        unspaced += byte == 0xe0 || (byte >= 0xe3 && byte <= 0xe9); /* Thai to Han, in UTF-8 */
        if (!is_space(text.ptr[i]) && (i == 0 || is_space(text.ptr[i - 1]))) {
            words++;
            plain += is_lower(text.ptr[i]) || byte >= 0x80;
        }
    }
    return (words >= MIN_PROSE_WORDS && plain >= 2 && plain * 3 >= words) ||
           unspaced >= MIN_UNSPACED_CHARACTERS;
}

bool is_rewording(void *unused UNUSED, const struct document_change *change)
{
    if (!json_is(change->before, JSON_STRING) || !json_is(change->after, JSON_STRING) ||
        is_exact_field(change->key))
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct slice before = json_text(&scratch, change->before), after = json_text(&scratch, change->after);
    return is_free_text(before) && is_free_text(after) && state_the_same(&scratch, before, after);
}

static void collect_stems(struct arena *arena, struct map *stems, struct slice sentence)
{
    for (struct slice word; (word = next_word(&sentence)).len;) {
        if (word.len < STEM_BYTES || is_fact(word) || slice_is_one_of(word, empty_words))
            continue;
        char *stem = arena_bytes(arena, STEM_BYTES);
        for (size_t i = 0; i < STEM_BYTES; i++)
            stem[i] = to_lower(word.ptr[i]);
        add_to_set(stems, slice_at(stem, STEM_BYTES));
    }
}

/* Collects what the questions in `text` are about, and returns whether it has any. */
static bool collect_topics(struct arena *arena, struct map *topics, struct slice text)
{
    bool asks = slice_contains(text, S("？"));
    for (size_t i = 0, start = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool continues = i + 1 < text.len && is_alnum(text.ptr[i + 1]); /* "4.5", or a link's query */
        if (c == '?' && !continues) {
            asks = true;
            collect_stems(arena, topics, slice_between(text, start, i));
        }
        if (c == '\n' || ((c == '.' || c == '!' || c == '?') && !continues))
            start = i + 1;
    }
    return asks;
}

bool replies_agree(struct slice first, struct slice second)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_MAP struct map ours = {0};
    AUTO_MAP struct map theirs = {0};
    return collect_topics(&scratch, &ours, first) == collect_topics(&scratch, &theirs, second) &&
           count_shared(&ours, &theirs) * 2 >= min_size(ours.count, theirs.count) &&
           state_the_same(&scratch, first, second);
}
