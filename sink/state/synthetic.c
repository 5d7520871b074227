#include "sink/state/synthetic.h"

#include "core/base/json.h"

#include <inttypes.h>
#include <time.h>
#include <xxhash.h>

#define PICK(seed, list) (list)[synthetic_draw(seed, S(#list), COUNT_OF(list))]

/* As a form with only ASCII has it, and as its bearer writes it. */
struct name {
    const char *plain, *own;
};

// clang-format off
static const struct name given_names[] = {
    {"Zoe", "Zoë"}, {"Jose", "José"}, {"Renee", "Renée"}, {"Soren", "Søren"}, {"Lukasz", "Łukasz"},
    {"Francois", "François"}, {"Wei", "伟"}, {"Yuki", "由紀"}, {"Minjun", "민준"}, {"Olga", "Ольга"},
    {"Fatima", "فاطمة"}, {"Priya", "प्रिया"}, {"Noa", "נועה"}, {"Nikos", "Νίκος"}, {"Linh", "Lĩnh"},
    {"Dandre", "D'Andre"}, {"Annemarie", "Anne-Marie"}, {"Siobhan", "Siobhán"}, {"Ayse", "Ayşe"},
    {"Joao", "João"}, {"Bjorn", "Björn"}, {"Ines", "Inês"}, {"Tomas", "Tomáš"}, {"Chloe", "Chloé"},
    {"Omar", "عمر"}, {"Ivan", "Иван"}, {"Maria", "María"}, {"Sean", "Seán"}, {"Adebayo", "Adébáyọ̀"},
};
static const struct name family_names[] = {
    {"Obrien", "O'Brien"}, {"Oneill", "O’Neill"}, {"Dangelo", "D'Angelo"}, {"Muller", "Müller"},
    {"Garcia", "García"}, {"Nunez", "Núñez"}, {"Nguyen", "Nguyễn"}, {"Wang", "王"}, {"Sato", "佐藤"},
    {"Kim", "김"}, {"Petrenko", "Петренко"}, {"Haddad", "حداد"}, {"Sharma", "शर्मा"}, {"Levi", "לוי"},
    {"Pappas", "Παππάς"}, {"Dvorak", "Dvořák"}, {"Yilmaz", "Yılmaz"}, {"Vandenberg", "van den Berg"},
    {"Mcdonald", "McDonald"}, {"Smithjones", "Smith-Jones"}, {"Lefevre", "Lefèvre"}, {"Ndiaye", "N'Diaye"},
    {"Wojcik", "Wójcik"}, {"Strauss", "Strauß"}, {"Araujo", "Araújo"}, {"Lindstrom", "Lindström"},
    {"Kovacs", "Kovács"}, {"Delacruz", "de la Cruz"}, {"Jonsson", "Jónsson"}, {"Tran", "Trần"},
    {"Stjohn", "St. John"},
};
static const struct town {
    const char *name, *country, *currency;
} towns[] = {
    {"Leeds", "GB", "GBP"}, {"Glasgow", "GB", "GBP"}, {"Cardiff", "GB", "GBP"}, {"Denver", "US", "USD"},
    {"Austin", "US", "USD"}, {"Portland", "US", "USD"}, {"Lyon", "FR", "EUR"}, {"Porto", "PT", "EUR"},
    {"Leipzig", "DE", "EUR"}, {"Cork", "IE", "EUR"}, {"Ottawa", "CA", "CAD"}, {"Perth", "AU", "AUD"},
};
static const char *const domains[] = {"mail.test", "inbox.test", "post.test", "letters.test"};
static const char *const streets[] = {"Mill", "Station", "Orchard", "Harbour", "Quarry", "Meadow", "Bridge"};
static const char *const materials[] = {"Oak", "Steel", "Linen", "Copper", "Wool", "Glass", "Cork", "Slate"};
static const char *const goods[] = {"lamp", "kettle", "blanket", "stool", "tray", "clock", "vase", "shelf"};
static const char *const troubles[] = {"Late delivery", "Damaged in transit", "Charged twice", "Wrong item",
                                       "Refund not received", "Change of address", "Missing part"};
// clang-format on

enum mess { MESS_NONE, MESS_UPPER, MESS_LOWER, MESS_PADDED, MESS_SPACED, MESS_REVERSED, MESS_OWN_SPELLING };

uint64_t synthetic_draw(uint64_t seed, struct slice purpose, uint64_t bound)
{
    return XXH3_64bits_withSeed(purpose.ptr, purpose.len, seed) % bound;
}

static uint64_t person_of(const struct subject *s)
{
    return XXH3_64bits_withSeed(&s->customer, sizeof(s->customer), s->world);
}

/* Half of all messy names are in their own spelling. */
static enum mess mess_of(const struct subject *s)
{
    return s->mess ? (enum mess)min_size(1 + s->mess % 10, MESS_OWN_SPELLING) : MESS_NONE;
}

static void add_in_case(struct buffer *out, const char *text, enum mess mess)
{
    for (; *text; text++)
        buffer_add_byte(out, (char)(mess == MESS_UPPER   ? to_upper(*text)
                                    : mess == MESS_LOWER ? to_lower(*text)
                                                         : *text));
}

static void write_names(struct buffer *out, const struct subject *s, const struct name *first,
                        const struct name *second)
{
    enum mess mess = mess_of(s);
    const struct name *names[] = {first, second};
    buffer_add(out, mess == MESS_PADDED ? S("\" ") : S("\""));
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
        const struct name *name = names[second && mess == MESS_REVERSED ? 1 - i : i];
        if (i)
            buffer_add(out, mess == MESS_SPACED ? S("  ") : mess == MESS_REVERSED ? S(", ") : S(" "));
        add_in_case(out, mess == MESS_OWN_SPELLING ? name->own : name->plain, mess);
    }
    buffer_add(out, mess == MESS_PADDED || (!second && (mess == MESS_SPACED || mess == MESS_REVERSED))
                        ? S(" \"")
                        : S("\""));
}

static void write_product(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "\"%s %s\"", PICK(s->content, materials), PICK(s->content, goods));
}

static void write_name(struct buffer *out, const struct subject *s)
{
    if (s->is_product)
        write_names(out, s, &(struct name){PICK(s->content, materials), PICK(s->content, materials)},
                    &(struct name){PICK(s->content, goods), PICK(s->content, goods)});
    else
        write_names(out, s, &PICK(person_of(s), given_names), &PICK(person_of(s), family_names));
}

static void write_given_name(struct buffer *out, const struct subject *s)
{
    write_names(out, s, &PICK(person_of(s), given_names), NULL);
}

static void write_family_name(struct buffer *out, const struct subject *s)
{
    write_names(out, s, &PICK(person_of(s), family_names), NULL);
}

static void write_email(struct buffer *out, const struct subject *s)
{
    uint64_t person = person_of(s);
    buffer_add_byte(out, '"');
    add_in_case(out, PICK(person, given_names).plain, MESS_LOWER);
    buffer_add_byte(out, '.');
    add_in_case(out, PICK(person, family_names).plain, MESS_LOWER);
    buffer_printf(out, "%" PRIu64 "@%s\"", s->customer, PICK(person, domains));
}

/* Ofcom keeps 07700 900000 to 900999 for drama. */
static void write_phone(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "\"+447700900%03" PRIu64 "\"", person_of(s) % 1000);
}

static void write_customer_id(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "\"cus_%06" PRIu64 "\"", s->customer);
}

static void write_street(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "\"%" PRIu64 " %s Road\"", 1 + person_of(s) % 199, PICK(person_of(s), streets));
}

static void write_town(struct buffer *out, const struct subject *s)
{
    json_write_string(out, slice_of(PICK(person_of(s), towns).name));
}

static void write_country(struct buffer *out, const struct subject *s)
{
    json_write_string(out, slice_of(PICK(person_of(s), towns).country));
}

static void write_currency(struct buffer *out, const struct subject *s)
{
    json_write_string(out, slice_of(PICK(person_of(s), towns).currency));
}

static void write_sku(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "\"SKU-%08" PRIu64 "\"", synthetic_draw(s->content, S("sku"), 100000000));
}

static uint64_t quantity_of(const struct subject *s)
{
    return s->is_product ? 1 : 1 + synthetic_draw(s->content, S("quantity"), 4);
}

static uint64_t price_of(const struct subject *s)
{
    return 199 + 50 * synthetic_draw(s->content, S("price"), 400);
}

static void write_quantity(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "%" PRIu64, quantity_of(s));
}

static void write_price(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "%" PRIu64, price_of(s));
}

static void write_total(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "%" PRIu64, price_of(s) * quantity_of(s));
}

static void write_stock(struct buffer *out, const struct subject *s)
{
    buffer_printf(out, "%" PRIu64, synthetic_draw(s->content, S("stock"), 250));
}

static void write_trouble(struct buffer *out, const struct subject *s)
{
    json_write_string(out, slice_of(PICK(s->content, troubles)));
}

/* In 2025, so that records do not depend on the day they are made. */
static void write_time(struct buffer *out, const struct subject *s)
{
    enum { START_OF_2025 = 1735689600, YEAR_SECONDS = 364 * 24 * 3600, ENTERED_AGAIN_SECONDS = 90 };
    time_t when = START_OF_2025 + (time_t)synthetic_draw(s->content, S("time"), YEAR_SECONDS) +
                  (s->is_duplicate ? ENTERED_AGAIN_SECONDS : 0);
    struct tm parts;
    size_t room = sizeof("\"2025-01-01T00:00:00Z\"");
    out->len += strftime(buffer_reserve(out, room), room, "\"%Y-%m-%dT%H:%M:%SZ\"", gmtime_r(&when, &parts));
}

static const struct field_maker {
    const char *names; /* in lower case, with only their letters and digits */
    void (*write)(struct buffer *out, const struct subject *s);
} makers[] = {
    {"name fullname customername displayname contactname", write_name},
    {"email emailaddress customeremail receiptemail contactemail", write_email},
    {"customerid", write_customer_id},
    {"createdat updatedat placedat created timestamp", write_time},
    {"currency", write_currency},
    {"total amount amountdue", write_total},
    {"price unitprice unitamount", write_price},
    {"quantity qty", write_quantity},
    {"sku", write_sku},
    {"product productname item", write_product},
    {"city town", write_town},
    {"country countrycode", write_country},
    {"street address line1", write_street},
    {"phone phonenumber mobile telephone", write_phone},
    {"firstname givenname", write_given_name},
    {"lastname familyname surname", write_family_name},
    {"stock", write_stock},
    {"subject", write_trouble},
};

bool synthetic_value(struct buffer *out, const struct subject *subject, struct slice field)
{
    char name[32];
    size_t len = 0;
    for (size_t i = 0; i < field.len && len + 1 < sizeof(name); i++)
        if (is_alnum(field.ptr[i]))
            name[len++] = to_lower(field.ptr[i]);
    name[len] = '\0';
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        if (strstr(makers[i].names, name) && slice_is_one_of(slice_at(name, len), makers[i].names)) {
            makers[i].write(out, subject);
            return true;
        }
    }
    return false;
}

void synthetic_choice(struct buffer *out, const struct subject *subject, struct slice field,
                      const char *words)
{
    uint64_t count = 0;
    struct slice rest = slice_of(words), word = {0};
    for (struct slice counted = rest; counted.len; slice_cut(&counted, ' '))
        count++;
    for (uint64_t skipped = count ? 1 + synthetic_draw(subject->content, field, count) : 0; skipped;
         skipped--)
        word = slice_cut(&rest, ' ');
    json_write_string(out, word);
}
