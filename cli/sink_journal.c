#include "cli/sink_journal.h"

#include "core/base/map.h"
#include "core/case/case_json.h"

/* Each part costs time in proportion to these. A surrogate is keyed, so a value that is met again keeps it.
 */
enum { MAX_LEARNED = 20 * 1000 };
enum { GRAM_BYTES = 4, GRAM_BITS = 22 };
enum { MAX_KEPT_REPEATS = 200 * 1000 };

typedef LIST(struct repeated_call) repeat_list;

static repeat_list repeats_from(const struct journal *j, size_t first)
{
    size_t count = j->repeats.len / sizeof(struct repeated_call) - first;
    return (repeat_list){count ? (struct repeated_call *)(void *)j->repeats.ptr + first : NULL, count};
}

void journal_add_repeat(struct journal *j, size_t original, const struct message *request)
{
    struct repeated_call repeat = {original, case_call_count(j->live), request->started_ns,
                                   request->ended_ns};
    buffer_add(&j->repeats, slice_at(&repeat, sizeof(repeat)));
    j->repeat_count++;
}

size_t journal_backlog(const struct journal *j)
{
    return case_call_count(j->live) - j->calls + repeats_from(j, j->repeats_taken).count;
}

bool journal_has_all_calls(const struct journal *j)
{
    return repeats_from(j, 0).count == j->repeat_count;
}

static struct agent_case *new_part(const struct journal *j)
{
    struct agent_case *part = case_new();
    part->id = j->live->id;
    part->verdict = arena_new(&part->arena, struct verdict);
    part->verdict->outcome = OUTCOME_INCONCLUSIVE;
    part->verdict->reason = S("the sink ran alone, so nothing was compared");
    (void)list_push(&part->arena, &part->turns);
    return part;
}

static const struct call *live_call(const struct journal *j, size_t index)
{
    return &j->live->turns.items[0].calls.items[index];
}

/* Redaction points messages at new text and leaves the old alone, so the text need not be copied. */
static size_t add_call(struct agent_case *part, const struct call *call)
{
    struct call *copy = list_push(&part->arena, &part->turns.items[0].calls);
    *copy = *call;
    copy->request = message_borrow(&part->arena, call->request);
    copy->response = call->response ? message_borrow(&part->arena, call->response) : NULL;
    return part->turns.items[0].calls.count;
}

/* Returns, for each new call, its number in the part. Each repeat's `after` comes to count the part's calls.
 */
static const size_t *take_calls(struct journal *j, struct agent_case *part, repeat_list repeats, bool is_last)
{
    size_t still_open = 0, count = case_call_count(j->live);
    EACH (index, j->open_calls) {
        if (live_call(j, *index)->request->unfinished && !is_last)
            j->open_calls.items[still_open++] = *index;
        else
            add_call(part, live_call(j, *index));
    }
    j->open_calls.count = still_open;
    size_t *numbers = arena_array(&part->arena, size_t, count - j->calls + 1);
    size_t placed = 0;
    for (size_t *number = numbers;; j->calls++, number++) {
        for (; placed < repeats.count && repeats.items[placed].after == j->calls; placed++)
            repeats.items[placed].after = case_call_count(part);
        if (j->calls == count)
            return numbers;
        if (live_call(j, j->calls)->request->unfinished && !is_last)
            *list_push(&j->arena, &j->open_calls) = j->calls;
        else
            *number = add_call(part, live_call(j, j->calls));
    }
}

/*
 * Repeats are redacted once for all: each original is added to the end of the part, where `original` then
 * points. Returns how many calls the part has without them.
 */
static size_t add_originals(const struct journal *j, struct agent_case *part, repeat_list repeats)
{
    size_t own = case_call_count(part);
    AUTO_MAP struct map added = {0};
    EACH (repeat, repeats) {
        const struct call *original = live_call(j, repeat->original);
        struct slice key = slice_at(original->request, sizeof(*original->request));
        const struct repeated_call *first = map_get(&added, key);
        repeat->original = first ? first->original : add_call(part, original) - 1;
        if (!first)
            map_put(&added, key, repeat);
    }
    return own;
}

static struct message *at_times(struct arena *arena, const struct message *m, int64_t started_ns,
                                int64_t ended_ns)
{
    struct message *copy = memcpy(arena_bytes(arena, sizeof(*m)), m, sizeof(*m));
    copy->started_ns = started_ns;
    copy->ended_ns = ended_ns;
    return copy;
}

/* Puts each repeat in its place among the part's `own` calls, and drops the originals that follow those. */
static void unfold_repeats(struct agent_case *part, size_t own, repeat_list repeats)
{
    struct arena *arena = &part->arena;
    struct turn *turn = part->turns.items;
    const struct call *folded = turn->calls.items;
    struct call *calls = arena_array(arena, struct call, own + repeats.count);
    size_t *numbers = arena_array(arena, size_t, own + 1), count = 0, placed = 0;
    for (size_t i = 0; i <= own; i++) {
        for (; placed < repeats.count && repeats.items[placed].after == i; placed++) {
            const struct repeated_call *repeat = &repeats.items[placed];
            struct call *call = &calls[count++];
            *call = folded[repeat->original];
            call->request = at_times(arena, call->request, repeat->started_ns, repeat->ended_ns);
            call->response = at_times(arena, call->response, repeat->ended_ns, repeat->ended_ns);
        }
        if (i < own) {
            calls[count++] = folded[i];
            numbers[i + 1] = count;
        }
    }
    EACH (posting, part->ledger)
        posting->call = numbers[posting->call];
    turn->calls.items = calls;
    turn->calls.count = turn->calls.capacity = count;
}

static repeat_list copy_repeats(struct arena *arena, repeat_list repeats)
{
    size_t size = repeats.count * sizeof(*repeats.items);
    repeats.items = size ? memcpy(arena_bytes(arena, size), repeats.items, size) : NULL;
    return repeats;
}

static void take_records(struct journal *j, struct agent_case *part)
{
    for (size_t i = 0; i < j->live->records.count; i++) {
        const struct record_change *record = &j->live->records.items[i];
        uint64_t hash = hash_bytes(record->after) * 31 + hash_bytes(record->id);
        if (i == j->record_hashes.count)
            *list_push(&j->arena, &j->record_hashes) = ~hash;
        if (j->record_hashes.items[i] != hash)
            *list_push(&part->arena, &part->records) = *record;
        j->record_hashes.items[i] = hash;
    }
}

/* A part is never written again, so a posting waits until it has settled or the case ends. */
static void take_settled(struct journal *j, struct agent_case *part, bool is_last)
{
    size_t still_pending = 0;
    EACH (index, j->pending_postings) {
        struct posting posting = j->live->ledger.items[*index];
        posting.call = 0; /* which is in an earlier part */
        if (posting.pending && !is_last)
            j->pending_postings.items[still_pending++] = *index;
        else
            *list_push(&part->arena, &part->ledger) = posting;
    }
    j->pending_postings.count = still_pending;
}

/* Returns whether there was anything to take. */
static bool take(struct journal *j, struct agent_case *part, repeat_list repeats, bool is_last)
{
    size_t first = j->calls + 1;
    const size_t *numbers = take_calls(j, part, repeats, is_last);
    take_records(j, part);
    take_settled(j, part, is_last);
    for (; j->postings < j->live->ledger.count; j->postings++) {
        if (j->live->ledger.items[j->postings].pending && !is_last) {
            *list_push(&j->arena, &j->pending_postings) = j->postings;
            continue;
        }
        struct posting *posting = list_push(&part->arena, &part->ledger);
        *posting = j->live->ledger.items[j->postings];
        posting->call = posting->call >= first ? numbers[posting->call - first] : 0;
    }
    const struct verdict *verdict = j->live->verdict;
    for (; j->violations < verdict->violations.count; j->violations++)
        *list_push(&part->arena, &part->verdict->violations) = verdict->violations.items[j->violations];
    return case_call_count(part) || repeats.count || part->records.count || part->ledger.count ||
           part->verdict->violations.count;
}

/* Returns how many of its surrogates it had beforehand. */
static size_t redact_part(const struct journal *j, struct agent_case *part)
{
    case_borrow_surrogates(part, j->live);
    if (j->learned) {
        part->scope = j->learned->scope;
        EACH (surrogate, j->learned->surrogates)
            *list_push(&part->arena, &part->surrogates) = *surrogate;
    }
    size_t known = part->surrogates.count;
    world_lend_surrogates(j->world, part);
    redact_case(j->redactor, part);
    return known;
}

static void learn(struct journal *j, const struct agent_case *part)
{
    struct agent_case *learned = case_new();
    struct arena *arena = &learned->arena;
    learned->scope = arena_copy(arena, part->scope);
    size_t count = part->surrogates.count;
    for (size_t i = max_size(j->live->surrogates.count, count - min_size(count, MAX_LEARNED)); i < count;
         i++) {
        const struct surrogate *s = &part->surrogates.items[i];
        *list_push(arena, &learned->surrogates) = (struct surrogate){
            arena_copy(arena, s->kind), arena_copy(arena, s->text), arena_copy(arena, s->tag)};
    }
    j->learned = learned;
}

/* The bit that stands for the first few bytes of `text`; or 0 unless all are letters or digits. */
static uint32_t gram_bit(const char *text)
{
    uint32_t gram = 0;
    for (size_t i = 0; i < GRAM_BYTES; i++) {
        if (!is_alnum(text[i]))
            return 0;
        gram = gram << 8 | (uint8_t)to_lower(text[i]);
    }
    return gram * 0x9E3779B1U >> (32 - GRAM_BITS);
}

static bool may_mention(const uint8_t *grams, struct slice text)
{
    for (size_t i = 0; i + GRAM_BYTES <= text.len; i++) {
        uint32_t bit = gram_bit(text.ptr + i);
        if (bit && !(grams[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return true;
}

/* Were each part to list every surrogate so far, the output would grow with the square of the calls. */
static void drop_unused_surrogates(struct agent_case *part, size_t known)
{
    if (known == 0)
        return;
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE uint8_t *grams = must_alloc((1U << GRAM_BITS) / 8);
    size_t count = part->surrogates.count;
    part->surrogates.count = 0;
    case_write_json(&text, part, part->key_id);
    for (size_t i = 0; i + GRAM_BYTES <= text.len; i++) {
        uint32_t bit = gram_bit(text.ptr + i);
        grams[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
    for (size_t i = 0; i < count; i++)
        if (i >= known || may_mention(grams, part->surrogates.items[i].text))
            part->surrogates.items[part->surrogates.count++] = part->surrogates.items[i];
}

struct agent_case *journal_next_part(struct journal *j, bool is_last)
{
    AUTO_CASE struct agent_case *part = new_part(j);
    repeat_list repeats = copy_repeats(&part->arena, repeats_from(j, j->repeats_taken));
    if (!take(j, part, repeats, is_last))
        return NULL;
    if (j->repeat_count > MAX_KEPT_REPEATS)
        j->repeats.len = 0;
    j->repeats_taken = repeats_from(j, 0).count;
    size_t own = add_originals(j, part, repeats);
    size_t known = redact_part(j, part);
    if (j->learned)
        arena_absorb(&part->arena, &j->learned->arena);
    learn(j, part);
    drop_unused_surrogates(part, known);
    unfold_repeats(part, own, repeats);
    return TAKE(part);
}

struct agent_case *journal_whole(struct journal *j)
{
    struct agent_case *whole = new_part(j);
    struct journal afresh = {.live = j->live};
    repeat_list repeats =
        journal_has_all_calls(j) ? copy_repeats(&whole->arena, repeats_from(j, 0)) : (repeat_list){0};
    take(&afresh, whole, repeats, true);
    journal_free(&afresh);
    size_t own = add_originals(j, whole, repeats);
    redact_part(j, whole);
    unfold_repeats(whole, own, repeats);
    if (!journal_has_all_calls(j))
        EACH (posting, whole->ledger)
            posting->call = 0;
    return whole;
}

void journal_free(struct journal *j)
{
    case_free(TAKE(j->learned));
    arena_free(&j->arena);
    buffer_free(&j->repeats);
}
