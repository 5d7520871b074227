#include "cli/sink_journal.h"

#include "core/base/map.h"
#include "core/case/case_json.h"

/* Each part costs time in proportion to these. A surrogate is keyed, so a value that is met again keeps it.
 */
enum { MAX_LEARNED = 20 * 1000 };
enum { GRAM_BYTES = 4, GRAM_BITS = 22 };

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

/* Returns, for each new call, its number in the part. */
static const size_t *take_calls(struct journal *j, struct agent_case *part, bool is_last)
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
    for (size_t *number = numbers; j->calls < count; j->calls++, number++) {
        if (live_call(j, j->calls)->request->unfinished && !is_last)
            *list_push(&j->arena, &j->open_calls) = j->calls;
        else
            *number = add_call(part, live_call(j, j->calls));
    }
    return numbers;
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
static bool take(struct journal *j, struct agent_case *part, bool is_last)
{
    size_t first = j->calls + 1;
    const size_t *numbers = take_calls(j, part, is_last);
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
    return case_call_count(part) || part->records.count || part->ledger.count ||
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
    if (!take(j, part, is_last))
        return NULL;
    size_t known = redact_part(j, part);
    if (j->learned)
        arena_absorb(&part->arena, &j->learned->arena);
    learn(j, part);
    drop_unused_surrogates(part, known);
    return TAKE(part);
}

struct agent_case *journal_whole(struct journal *j)
{
    struct agent_case *whole = new_part(j);
    struct journal afresh = {.live = j->live};
    take(&afresh, whole, true);
    journal_free(&afresh);
    redact_part(j, whole);
    return whole;
}

void journal_free(struct journal *j)
{
    case_free(TAKE(j->learned));
    arena_free(&j->arena);
}
