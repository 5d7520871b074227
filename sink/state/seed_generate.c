#include "core/wire/url.h"
#include "sink/schema/generate.h"
#include "sink/state/seed.h"
#include "sink/state/synthetic.h"

#include <inttypes.h>

enum { MAX_MIB = 1024, RECORDS_PER_CUSTOMER = 5 };

enum { CUSTOMERS, INVOICES, ORDERS, PAYMENTS, PRODUCTS, TICKETS };

const char *const recipe_kinds[] = {"customers", "invoices", "orders", "payments",
                                    "products",  "tickets",  NULL};

static const struct template
{
    const char *id_prefix, *fields, *statuses; /* a status is repeated to make it more common */
}
templates[] = {
    [CUSTOMERS] = {"cus", "name email phone street city country status created_at",
                   "active active active closed"},
    [INVOICES] = {"inv", "customer_id customer_name email amount_due currency status created_at",
                  "paid paid paid open draft void"},
    [ORDERS] = {"ord",
                "customer_id customer_name email product quantity unit_price total currency city country "
                "status created_at",
                "delivered delivered delivered shipped paid pending cancelled refunded"},
    [PAYMENTS] = {"pay", "customer_id customer_name email amount currency status created_at",
                  "succeeded succeeded succeeded succeeded pending failed refunded"},
    [PRODUCTS] = {"prd", "name sku price currency stock status created_at",
                  "active active active discontinued"},
    [TICKETS] = {"tkt", "customer_id customer_name email subject status created_at",
                 "open pending solved closed"},
};

struct maker {
    const struct recipe *recipe;
    const struct template *template; /* NULL if records follow the shape */
    struct slice id_field, id_prefix;
    bool is_people, is_products;
    struct arena scratch; /* of one record */
    struct buffer out;
    struct subject subject;
    uint64_t seed; /* of this record alone */
    bool has_gap;
};

static bool happens(uint64_t seed, struct slice purpose, double share)
{
    enum { MILLION = 1000 * 1000 };
    return (double)synthetic_draw(seed, purpose, MILLION) < share * MILLION;
}

static void write_key(struct buffer *out, struct slice key)
{
    json_write_comma(out);
    json_write_string(out, key);
    buffer_add_byte(out, ':');
}

static void write_from_template(struct maker *m)
{
    size_t count = 0;
    for (struct slice rest = slice_of(m->template->fields); m->has_gap && rest.len; slice_cut(&rest, ' '))
        count++;
    size_t gap = count ? synthetic_draw(m->seed, S("which"), count) : NOT_FOUND;
    struct slice rest = slice_of(m->template->fields);
    for (size_t i = 0; rest.len; i++) {
        struct slice field = slice_cut(&rest, ' ');
        if (slice_equal(field, m->id_field))
            continue;
        write_key(&m->out, field);
        if (i == gap)
            buffer_add(&m->out, S("null"));
        else if (!synthetic_value(&m->out, &m->subject, field))
            synthetic_choice(&m->out, &m->subject, field, m->template->statuses);
    }
    buffer_add_byte(&m->out, '}');
}

static bool fits(struct maker *m, const struct json *schema, struct slice json)
{
    return schema_check(m->recipe->shape.schemas, &m->scratch, schema, json_parse(&m->scratch, json, NULL),
                        (struct schema_check){IN_RESPONSE})
               .count == 0;
}

/* Keeps what was written since `start` only if it fits. */
static bool keep_if_fits(struct maker *m, const struct json *schema, size_t start)
{
    if (m->out.len > start && fits(m, schema, slice_from(buffer_slice(&m->out), start)))
        return true;
    m->out.len = start;
    return false;
}

static void write_varied(struct maker *m, const struct json *schema, const struct json *value,
                         struct slice field);

static void write_varied_members(struct maker *m, const struct json *schema, const struct json *object,
                                 bool is_root)
{
    EACH_JSON (member, object) {
        struct slice key = json_key(&m->scratch, member);
        if (is_root && slice_equal(key, m->id_field))
            continue;
        write_key(&m->out, key);
        write_varied(m, schema ? schema_member(m->recipe->shape.schemas, schema, key) : NULL, member, key);
    }
}

/* A schema's examples would make every record alike, so what is known of a field's name takes their place. */
static void write_varied(struct maker *m, const struct json *schema, const struct json *value,
                         struct slice field)
{
    if (value->type == JSON_OBJECT) {
        buffer_add_byte(&m->out, '{');
        write_varied_members(m, schema, value, false);
        buffer_add_byte(&m->out, '}');
        return;
    }
    if (value->type == JSON_ARRAY) {
        buffer_add_byte(&m->out, '[');
        EACH_JSON (element, value) {
            json_write_comma(&m->out);
            write_varied(m, schema ? schema_element(m->recipe->shape.schemas, schema) : NULL, element, field);
        }
        buffer_add_byte(&m->out, ']');
        return;
    }
    size_t start = m->out.len;
    const struct json *choices = json_get(schema, "enum"), *choice = json_first(choices);
    for (uint64_t skip = choice ? synthetic_draw(m->subject.content, field, choices->count) : 0; skip; skip--)
        choice = choice->next;
    bool is_address = slice_contains(value->raw, S("@")) && !slice_contains(value->raw, S(" "));
    if (choice)
        buffer_add(&m->out, choice->raw);
    else
        synthetic_value(&m->out, &m->subject, is_address ? S("email") : field);
    if (!keep_if_fits(m, schema, start))
        buffer_add(&m->out, value->raw);
}

/* Makes one member of the record null, or else leaves it out, as far as the shape allows. */
static void make_gap(struct maker *m)
{
    struct slice whole = arena_copy(&m->scratch, buffer_slice(&m->out));
    const struct json *record = json_parse(&m->scratch, whole, NULL);
    size_t others = record ? record->count - 1 : 0;
    for (size_t attempt = 0; attempt < 2 * others; attempt++) {
        size_t gap = 1 + (m->seed % others + attempt / 2) % others, i = 0;
        m->out.len = 0;
        buffer_add_byte(&m->out, '{');
        EACH_JSON (member, record) {
            bool is_gap = i++ == gap;
            if (is_gap && attempt % 2)
                continue;
            write_key(&m->out, json_key(&m->scratch, member));
            buffer_add(&m->out, is_gap ? S("null") : member->raw);
        }
        buffer_add_byte(&m->out, '}');
        if (keep_if_fits(m, m->recipe->shape.schema, 0))
            return;
    }
    m->out.len = 0;
    buffer_add(&m->out, whole);
}

static const struct json *generated(struct maker *m, const struct json *schema, uint64_t seed)
{
    AUTO_BUFFER struct buffer text = {0};
    schema_generate(m->recipe->shape.schemas, &text, schema, (struct generation){IN_RESPONSE, seed});
    return json_parse(&m->scratch, buffer_move(&text, &m->scratch), NULL);
}

/* The first of these forms that the contract allows: "ord_000007", 7, "7", a UUID, or one of its own. */
static struct slice write_id(struct maker *m, uint64_t number)
{
    struct record_shape shape = m->recipe->shape;
    const struct json *schema = shape.schema ? schema_member(shape.schemas, shape.schema, m->id_field) : NULL;
    size_t start = m->out.len;
    for (int form = slice_equal(json_text(&m->scratch, json_get(schema, "format")), S("uuid")) ? 3 : 0;
         form < 4; form++) {
        if (form == 0)
            buffer_printf(&m->out, "\"%.*s_%06" PRIu64 "\"", FMT(m->id_prefix), number);
        else if (form < 3)
            buffer_printf(&m->out, form == 1 ? "%" PRIu64 : "\"%" PRIu64 "\"", number);
        else
            buffer_printf(&m->out, "\"%08" PRIx64 "-%04" PRIx64 "-4000-8000-%012" PRIx64 "\"", m->seed >> 32,
                          m->seed & 0xFFFF, number);
        if (!schema || keep_if_fits(m, schema, start))
            break;
    }
    const struct json *own = m->out.len == start ? generated(m, schema, m->seed) : NULL;
    buffer_add(&m->out, own ? own->raw : S(""));
    return json_text(
        &m->scratch,
        json_parse(&m->scratch, arena_copy(&m->scratch, slice_from(buffer_slice(&m->out), start)), NULL));
}

static void write_from_shape(struct maker *m)
{
    const struct json *schema = m->recipe->shape.schema, *record = generated(m, schema, m->subject.content);
    size_t start = m->out.len;
    write_varied_members(m, schema, json_is(record, JSON_OBJECT) ? record : NULL, true);
    buffer_add_byte(&m->out, '}');
    /* Values that fit one by one may not fit together, as under `oneOf`. */
    if (!fits(m, schema, buffer_slice(&m->out))) {
        m->out.len = start;
        EACH_JSON (member, json_is(record, JSON_OBJECT) ? record : NULL) {
            if (slice_equal(json_key(&m->scratch, member), m->id_field))
                continue;
            write_key(&m->out, json_key(&m->scratch, member));
            buffer_add(&m->out, member->raw);
        }
        buffer_add_byte(&m->out, '}');
    }
    if (m->has_gap)
        make_gap(m);
}

static bool choose_kind(struct maker *m, struct arena *arena, struct error *err)
{
    const struct recipe *recipe = m->recipe;
    struct slice name = recipe->like.len ? recipe->like : target_last_segment(recipe->collection);
    int kind = name_index(recipe_kinds, name);
    bool needs_template = recipe->like.len || !recipe->shape.schema;
    if (kind < 0 && needs_template) {
        error_set(err, "nothing says what its records look like");
        return fail_hint(err, "add 'like: orders' or another kind, or give the host an 'openapi' that "
                              "describes the collection");
    }
    m->template = needs_template && kind >= 0 ? &templates[kind] : NULL;
    m->id_prefix = kind < 0 ? slice_head(name, 3) : slice_of(templates[kind].id_prefix);
    m->is_people =
        slice_is_one_of(name, "customers users contacts members people employees clients patients");
    m->is_products = slice_is_one_of(name, "products items articles");
    m->id_field = recipe->id_field;
    if (!m->id_field.len && !m->template)
        m->id_field = arena_copy(
            arena, record_id_field(&m->scratch, generated(m, recipe->shape.schema, 0), recipe->collection));
    m->id_field = m->id_field.len ? m->id_field : S("id");
    return true;
}

/* `earlier` are the subjects of the records so far. */
static void choose_subject(struct maker *m, const struct subject *earlier, size_t count, uint64_t number)
{
    const struct recipe *recipe = m->recipe;
    uint64_t customers = recipe->count / RECORDS_PER_CUSTOMER + 1;
    m->subject = (struct subject){
        recipe->seed, m->seed, m->is_people ? number : 1 + synthetic_draw(m->seed, S("customer"), customers),
        .is_product = m->is_products};
    if (count && happens(m->seed, S("duplicate"), recipe->duplicates)) {
        m->subject = earlier[synthetic_draw(m->seed, S("of"), count)];
        m->subject.is_duplicate = true;
    }
    /* Whoever enters a record again seldom spells it alike. */
    bool is_messy = happens(m->seed, S("messy"), recipe->messy) || (m->subject.is_duplicate && m->seed % 2);
    m->subject.mess = is_messy ? 1 + synthetic_draw(m->seed, S("mess"), UINT32_MAX) : 0;
    m->has_gap = happens(m->seed, S("gap"), recipe->gaps);
}

static bool fill(struct maker *m, struct dataset *data, struct error *err)
{
    const struct recipe *recipe = m->recipe;
    AUTO_FREE struct subject *subjects = must_alloc(sizeof(*subjects) * (recipe->count + 1));
    uint64_t seed = synthetic_draw(recipe->seed, recipe->collection, UINT64_MAX), number = 0;
    for (size_t i = 0, bytes = 0; i < recipe->count; i++) {
        m->seed = synthetic_draw(seed, slice_at(&i, sizeof(i)), UINT64_MAX);
        number += happens(m->seed, S("missing id"), recipe->gaps) ? 2 : 1;
        choose_subject(m, subjects, i, number);
        subjects[i] = m->subject;
        arena_free(&m->scratch);
        m->out.len = 0;
        buffer_add_byte(&m->out, '{');
        write_key(&m->out, m->id_field);
        struct slice id = write_id(m, number);
        if (id.len == 0 || dataset_find(data, id) != NOT_FOUND) {
            error_set(err, "the contract's schema of '%.*s' gave only %zu different ids", FMT(m->id_field),
                      i);
            return fail_hint(err,
                             "lower 'count', name another field with 'id:', or give the records in 'data:'");
        }
        (m->template ? write_from_template : write_from_shape)(m);
        dataset_append(data, id, buffer_slice(&m->out));
        bytes += m->out.len;
        if (bytes >> 20 >= MAX_MIB) {
            error_set(err, "%zu of its records already take %d MiB", i, MAX_MIB);
            return fail_hint(err, "lower 'count'");
        }
    }
    return true;
}

struct dataset *dataset_generate(struct arena *arena, const struct recipe *recipe, struct error *err)
{
    struct maker m = {recipe};
    struct dataset *data = choose_kind(&m, arena, err) ? dataset_new(arena, m.id_field) : NULL;
    bool filled = data && fill(&m, data, err);
    arena_free(&m.scratch);
    buffer_free(&m.out);
    return filled ? data : NULL;
}
