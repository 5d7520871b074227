#include "tests/support/support.h"

#include "cli/options.h"
#include "core/base/clock.h"

struct args {
    bool force;
    const char *output;
    word_list ids;
    int format;
    uint64_t jobs, limit_bytes;
    uint16_t port;
    int64_t settle_ns;
};

static const struct option_def options[] = {
    {"force", 0, NULL, OPTION_FLAG, .field = offsetof(struct args, force)},
    {"output", 'o', "FILE", OPTION_TEXT, .field = offsetof(struct args, output)},
    {"case", 0, "ID", OPTION_TEXTS, .field = offsetof(struct args, ids)},
    {"format", 0, "NAME", OPTION_CHOICE, .field = offsetof(struct args, format),
     .choices = (const char *const[]){"text", "json", NULL}},
    {"jobs", 0, "N", OPTION_COUNT, .field = offsetof(struct args, jobs), .preset = "1"},
    {"limit", 0, "SIZE", OPTION_SIZE, .field = offsetof(struct args, limit_bytes)},
    {"port", 0, "N", OPTION_PORT, .field = offsetof(struct args, port)},
    {"settle", 0, "T", OPTION_DURATION, .field = offsetof(struct args, settle_ns), .preset = "5m"},
    {0},
};

static const struct command command = {.name = "try",
                                       .usage = "FILE",
                                       .groups = (const struct option_group[]){{options, 0}, {0}},
                                       .args_size = sizeof(struct args),
                                       .takes_operands = true,
                                       .takes_agent_command = true};

static bool parse(const char *line, struct invocation *call, struct error *err)
{
    char **words = arena_array(test_arena(), char *, strlen(line) + 1);
    struct slice rest = slice_of(line);
    for (size_t i = 0; rest.len; i++)
        words[i] = (char *)arena_copy(test_arena(), slice_cut(&rest, ' ')).ptr;
    *call = (struct invocation){.arena = test_arena()};
    return parse_options(&command, words, call, err);
}

TEST(options_and_operands_mix_until_the_agents_command)
{
    struct invocation call;
    struct error err;
    assert_true(parse(
        "a -oout --case=x=1 - --case y --format JSON --limit 2M --port 80 --jobs 0 --force -- node --jobs",
        &call, &err));
    const struct args *args = call.args;
    assert_int_equal(call.operands.count, 2);
    assert_string_equal(args->output, "out");
    assert_string_equal(args->ids.items[0], "x=1");
    assert_string_equal(args->ids.items[1], "y");
    assert_true(args->force && args->format == 1 && args->port == 80 && args->jobs == 0);
    assert_int_equal(args->limit_bytes, 2 * 1024 * 1024);
    assert_int_equal(args->settle_ns, 300 * NS_PER_SECOND);
    assert_string_equal(call.agent_command[1], "--jobs");
    assert_null(call.agent_command[2]);
}

TEST(each_slip_has_its_message)
{
    static const char *const rows[][2] = {
        {"--port 65536", "--port takes a port from 1 to 65535, not '65536'"},
        {"--jobs -1", "--jobs takes a whole number, not '-1'"},
        {"--format xml", "--format takes text or json, not 'xml'"},
        {"--limit 99999999999T", "--limit takes a size such as 64K, 512M or 2G, not '99999999999T'"},
        {"--force=no", "--force takes no value"},
        {"-o --force", "--output needs a value: FILE"},
        {"--port 1 --port 2", "--port is given twice, and takes one value"},
        {"-z", "try has no option -z"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct invocation call;
        struct error err;
        assert_false(parse(rows[i][0], &call, &err));
        assert_string_equal(err.cause, rows[i][1]);
    }
}

TEST(a_mistyped_option_gets_the_nearest)
{
    static const char *const slips[] = {"--otuput x", "--out x", "-output x", "--OUTPUT=x"};
    for (size_t i = 0; i < COUNT_OF(slips); i++) {
        struct invocation call;
        struct error err;
        assert_false(parse(slips[i], &call, &err));
        assert_string_equal(err.hint, "did you mean --output?");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_and_operands_mix_until_the_agents_command),
        cmocka_unit_test(each_slip_has_its_message),
        cmocka_unit_test(a_mistyped_option_gets_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
