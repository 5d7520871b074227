#include "replay/sandbox/environment.h"
#include "tests/support/support.h"

#define DUMMY "understudy0dummy0000000000000000"
#define SAME "="

static const struct {
    const char *entry, *value; /* NULL if it is withheld */
} examples[] = {
    {"PATH=/opt/x/bin:/bin", SAME},
    {"LC_ALL=de_DE.UTF-8", SAME},
    {"PYTHONPATH=src:lib", SAME},
    {"PORT=8080", SAME},
    {"MAX_TOKENS=4096", SAME},
    {"USE_AUTH=False", SAME},
    {"OPENAI_MODEL=gpt-4o-2024-08-06", SAME},
    {"AWS_REGION=eu-west-1", SAME},
    {"REDIS_HOST=cache.test:6379", SAME},
    {"OPENAI_BASE_URL=https://model.test/v1/", SAME},
    {"TOKEN_URL=https://login.test/oauth2/token", SAME},
    {"DATABASE_URL=postgres://app:p@ss/w#rd@db.test:5432/shop?password=x", "postgres://db.test:5432/shop"},
    {"HOOK=https://chat.test/services/T0AB12CD3/x9Yk2LmQ8vB1nZ4c", "https://chat.test/services/dummy/dummy"},
    {"OPENAI_API_KEY=sk-proj-abc", "sk-" DUMMY},
    {"STRIPE_KEY=sk_live_abc", "sk_test_" DUMMY},
    {"PGPASSWORD=1234", DUMMY},
    {"card_pin=1234", DUMMY},
    {"PYTHON_INDEX_TOKEN=abc", DUMMY},
    {"SECRET_LINK=https://shop.test/abc", DUMMY},
    {"API_URL=https://shop.test/?user=a@b.test&key=abc", NULL},
    {"BROKERS=amqp://a.test/ password=abc", NULL},
    {"SENTRY_DSN=https://abc@errors.test/1", NULL},
    {"GOOGLE_APPLICATION_CREDENTIALS=/keys/a.json", NULL},
    {"SHOP_ENV=9f86d081884c7d659a2f", NULL},
    {"OWNER=Ana Rossi", NULL},
    {"ACCOUNT=4111111111111111", NULL},
    {"https_proxy=http://proxy.test:3128", NULL},
    {"NODE_USE_ENV_PROXY=1", NULL},
    {"UNDERSTUDY_KEY=1", NULL},
    {"SSH_AUTH_SOCK=agent", NULL},
    {"LD_PRELOAD=x.so", NULL},
};

static struct slice value_in(const struct environment *env, struct slice name)
{
    struct slice found = S("(withheld)");
    size_t times = 0;
    EACH (entry, env->variables) {
        struct slice value = slice_of(*entry);
        if (slice_equal(slice_cut(&value, '='), name)) {
            found = value;
            times++;
        }
    }
    assert_in_range(times, 0, 1);
    return found;
}

TEST(each_variable_is_passed_changed_or_withheld)
{
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const char *outer[] = {examples[i].entry, NULL}, *expected = examples[i].value;
        struct slice value = slice_of(outer[0]), name = slice_cut(&value, '=');
        struct environment env = environment_build(test_arena(), outer, NULL, "/home/a");
        bool same = expected && strcmp(expected, SAME) == 0;
        assert_slice(value_in(&env, name), same ? value : slice_of(expected ? expected : "(withheld)"));
        assert_int_equal(env.replaced.count, expected && !same);
    }
}

TEST(given_variables_win_unfiltered)
{
    const char *outer[] = {"STRIPE_KEY=sk_live_a", "HOME=/root", "NAME=x", NULL};
    const char *extra[] = {"STRIPE_KEY=sk_test_b", "PYTHONUNBUFFERED=", NULL};
    struct environment env = environment_build(test_arena(), outer, extra, "/home/a");
    assert_text(value_in(&env, S("STRIPE_KEY")), "sk_test_b");
    assert_text(value_in(&env, S("PYTHONUNBUFFERED")), "");
    assert_text(value_in(&env, S("HOME")), "/home/a");
    assert_int_equal(env.replaced.count, 0);
    assert_int_equal(env.withheld.count, 1);
}

TEST(no_password_in_a_url_gets_through)
{
    static const char awkward[] = "@:/?#%& a1";
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char noise[6];
        for (size_t i = 0; i < sizeof(noise); i++)
            noise[i] = awkward[test_random(&seed, sizeof(awkward) - 1)];
        const char *outer[] = {
            arena_printf(test_arena(), "DB=redis://u:%.3scanary%.3s@db.test/0", noise, noise + 3).ptr, NULL};
        struct environment env = environment_build(test_arena(), outer, NULL, "/home/a");
        assert_false(slice_contains(value_in(&env, S("DB")), S("canary")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_variable_is_passed_changed_or_withheld),
        cmocka_unit_test(given_variables_win_unfiltered),
        cmocka_unit_test(no_password_in_a_url_gets_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
