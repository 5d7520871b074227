#include "core/case/join.h"

#include "core/base/map.h"

struct dated_turn {
    int64_t started_ns;
    size_t part, serial;
    struct turn turn;
};

typedef LIST(struct dated_turn) dated_list;

bool case_may_be_part(const struct agent_case *c)
{
    return c->id.len && c->key_id.len && !c->verdict && case_started_ns(c);
}

static int compare_turns(const void *left, const void *right)
{
    const struct dated_turn *a = left, *b = right;
    if (a->started_ns != b->started_ns)
        return a->started_ns < b->started_ns ? -1 : 1;
    return a->serial < b->serial ? -1 : a->serial > b->serial;
}

static const struct message *opening_of(const struct turn *turn)
{
    return turn->request || turn->calls.count == 0 ? turn->request : turn->calls.items[0].request;
}

/* A turn without a time stays behind the one before it. */
static dated_list turns_in_order(struct arena *arena, struct agent_case **parts, size_t count)
{
    dated_list all = {0};
    for (size_t part = 0; part < count; part++) {
        int64_t started_ns = case_started_ns(parts[part]);
        EACH (turn, parts[part]->turns) {
            if (opening_of(turn) && opening_of(turn)->started_ns)
                started_ns = opening_of(turn)->started_ns;
            size_t serial = all.count;
            *list_push(arena, &all) = (struct dated_turn){started_ns, part, serial, *turn};
        }
    }
    if (all.count > 1)
        qsort(all.items, all.count, sizeof(*all.items), compare_turns);
    return all;
}

/* Bodies may differ, as each part hid only what it had learned. */
static bool is_repeat(const struct dated_turn *a, const struct dated_turn *b)
{
    const struct message *first = opening_of(&a->turn), *second = opening_of(&b->turn);
    return a->part != b->part && first && second && !a->turn.request == !b->turn.request &&
           first->started_ns && first->started_ns == second->started_ns &&
           first->ended_ns == second->ended_ns && slice_equal(first->method, second->method) &&
           slice_equal(first->host, second->host);
}

/* Where one part knew a word only from a mailbox and another as a name, the name holds. */
static void join_surrogates(struct agent_case *whole, struct agent_case **parts, size_t count)
{
    AUTO_MAP struct map by_tag = {0};
    for (size_t part = 0; part < count; part++) {
        EACH (surrogate, parts[part]->surrogates) {
            struct surrogate *known = map_get(&by_tag, surrogate->tag);
            if (known && slice_equal_nocase(known->text, surrogate->text) &&
                (slice_equal(known->kind, surrogate->kind) || slice_equal(known->kind, S("name"))))
                continue;
            map_put(&by_tag, surrogate->tag, surrogate);
            *list_push(&whole->arena, &whole->surrogates) = *surrogate;
        }
    }
}

/* The beginning is there if any part that has it starts with the first turn. */
static bool has_beginning(dated_list turns, struct agent_case **parts)
{
    EACH (turn, turns) {
        if (!turn->turn.request)
            continue;
        if (!case_has_doubt(parts[turn->part], S(DOUBT_MISSING_BEGINNING)))
            return true;
        if (turn + 1 == turns.items + turns.count || !is_repeat(turn, turn + 1))
            break;
    }
    return false;
}

struct agent_case *case_join(struct agent_case **parts, size_t count, uint64_t *repeated)
{
    struct agent_case *whole = case_new();
    dated_list turns = turns_in_order(&whole->arena, parts, count);
    EACH (turn, turns) {
        if (turn == turns.items || !is_repeat(turn - 1, turn)) {
            *list_push(&whole->arena, &whole->turns) = turn->turn;
            continue;
        }
        struct turn *kept = &whole->turns.items[whole->turns.count - 1];
        if (turn->turn.calls.count + !!turn->turn.response > kept->calls.count + !!kept->response)
            *kept = turn->turn;
        ++*repeated;
    }
    join_surrogates(whole, parts, count);
    bool begins = has_beginning(turns, parts);
    whole->id = parts[0]->id;
    whole->key_id = parts[0]->key_id;
    whole->scope = parts[0]->scope;
    whole->rules_id = parts[0]->rules_id;
    whole->redacted = true;
    for (size_t part = 0; part < count; part++) {
        EACH (doubt, parts[part]->doubts)
            if (!begins || !slice_equal(*doubt, S(DOUBT_MISSING_BEGINNING)))
                case_add_doubt(whole, *doubt);
        whole->address_hidden |= parts[part]->address_hidden;
        whole->redacted &= parts[part]->redacted;
        if (!slice_equal(whole->rules_id, parts[part]->rules_id))
            whole->rules_id = S(RULES_MIXED);
        arena_absorb(&whole->arena, &parts[part]->arena);
    }
    return whole;
}
