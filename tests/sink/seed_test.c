#include "sink/contract/contract.h"
#include "sink/state/state.h"
#include "tests/support/support.h"

#include <sys/mman.h>

enum { COUNT = 2000 };

static const struct dataset *generate(struct recipe recipe)
{
    struct error err;
    const struct dataset *data = dataset_generate(test_arena(), &recipe, &err);
    if (!data)
        fail_msg("%s", err.cause);
    assert_int_equal(dataset_count(data), recipe.count);
    return data;
}

static const struct json *record_at(const struct dataset *data, size_t index)
{
    const struct json *record = json_parse(test_arena(), dataset_record(data, index), NULL);
    assert_true(json_is(record, JSON_OBJECT));
    return record;
}

static struct slice text_at(const struct dataset *data, size_t index, const char *field)
{
    return json_text(test_arena(), json_get(record_at(data, index), field));
}

/* Two capitalised words of ASCII letters. */
static bool is_tidy(struct slice name)
{
    size_t space = slice_find_byte(name, ' ');
    for (size_t i = 0; i < name.len; i++)
        if (i != space && !(i == 0 || i == space + 1 ? is_upper : is_lower)(name.ptr[i]))
            return false;
    return true;
}

struct flaws {
    size_t duplicates, empty_fields, messy_names;
};

static struct flaws flaws_of(const struct dataset *customers)
{
    struct flaws flaws = {0};
    AUTO_MAP struct map emails = {0};
    for (size_t i = 0; i < dataset_count(customers); i++) {
        struct slice email = text_at(customers, i, "email");
        assert_true(email.len == 0 || slice_ends_with(email, S(".test")));
        assert_int_equal(dataset_find(customers, text_at(customers, i, "id")), i);
        flaws.duplicates += email.len && map_get(&emails, email);
        map_put(&emails, email, &emails);
        flaws.empty_fields += slice_contains(dataset_record(customers, i), S(":null"));
        flaws.messy_names += !is_tidy(text_at(customers, i, "name"));
    }
    return flaws;
}

TEST(flaws_come_in_the_shares_asked_for)
{
    const struct dataset *clean = generate((struct recipe){COUNT, S("customers")});
    struct flaws flaws = flaws_of(clean);
    assert_int_equal(flaws.duplicates + flaws.empty_fields + flaws.messy_names, 0);
    assert_text(dataset_id(clean, COUNT - 1), "cus_002000");
    const struct dataset *flawed = generate((struct recipe){COUNT, S("customers"), 0.02, 0.05, 0.1});
    flaws = flaws_of(flawed);
    assert_in_range(flaws.duplicates, 20, 60);
    assert_in_range(flaws.empty_fields, 70, 130);
    assert_in_range(flaws.messy_names, 170, 270);
    assert_true(slice_starts_with(dataset_id(flawed, COUNT - 1), S("cus_002")) &&
                slice_compare(dataset_id(flawed, COUNT - 1), S("cus_002070")) > 0);
}

TEST(every_kind_follows_from_its_seed)
{
    for (const char *const *kind = recipe_kinds; *kind; kind++) {
        struct recipe recipe = {20, slice_of(*kind), 0.2, 0.2, 0.5};
        struct slice last = record_at(generate(recipe), 19)->raw;
        assert_slice(dataset_record(generate(recipe), 19), last);
        recipe.seed++;
        assert_false(slice_equal(dataset_record(generate(recipe), 19), last));
    }
}

TEST(an_order_names_a_customer_that_exists)
{
    const struct dataset *orders = generate((struct recipe){100, .collection = S("/v1/orders")});
    const struct dataset *customers = generate((struct recipe){100, .collection = S("/v1/customers")});
    for (size_t i = 0; i < 100; i++) {
        size_t customer = dataset_find(customers, text_at(orders, i, "customer_id"));
        assert_int_not_equal(customer, NOT_FOUND);
        assert_slice(text_at(orders, i, "email"), text_at(customers, customer, "email"));
    }
}

TEST(records_from_a_contract_fit_it_and_differ)
{
    struct error err;
    AUTO_CLOSE int fd = memfd_create("club.yaml", MFD_CLOEXEC);
    struct slice text = test_file("sink/seed/club.yaml");
    assert_int_equal(write(fd, text.ptr, text.len), text.len);
    struct contract *contract = contract_load(arena_printf(test_arena(), "/proc/self/fd/%d", fd).ptr, &err);
    if (!contract)
        fail_msg("%s", err.cause);
    struct record_shape shape = record_shape_of(contract, S("club.test"), S("/v2/members"));
    const struct dataset *data =
        generate((struct recipe){200, .gaps = 0.3, .collection = S("/v2/members"), .shape = shape});
    assert_text(dataset_id_field(data), "memberId");
    size_t gold = 0, gaps = 0;
    for (size_t i = 0; i < 200; i++) {
        const struct json *record = record_at(data, i);
        assert_int_equal(schema_check(shape.schemas, test_arena(), shape.schema, record,
                                      (struct schema_check){IN_RESPONSE})
                             .count,
                         0);
        assert_true(slice_ends_with(text_at(data, i, "login"), S(".test")));
        gold += slice_equal(text_at(data, i, "tier"), S("gold"));
        gaps += text_at(data, i, "name").len == 0;
    }
    assert_in_range(gold, 60, 140);
    assert_in_range(gaps, 30, 90);
    contract_free(contract);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flaws_come_in_the_shares_asked_for),
        cmocka_unit_test(every_kind_follows_from_its_seed),
        cmocka_unit_test(an_order_names_a_customer_that_exists),
        cmocka_unit_test(records_from_a_contract_fit_it_and_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
