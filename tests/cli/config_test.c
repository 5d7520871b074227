#include "tests/support/support.h"

#include "cli/capturing.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/replaying.h"
#include "core/base/clock.h"

#include <stdio.h>
#include <unistd.h>

#define SHARED \
    "capture: {interface: any, port: 80, Settle: 2s}\n" \
    "agent:\n" \
    "  command: [node, agent.mjs]\n" \
    "  port: 8000\n" \
    "  start_timeout: 1m\n" \
    "  env: {A: 010, B: no}\n" \
    "  headers: {X-Test: one}\n"

static char folder[] = "/tmp/understudy-config-XXXXXX";
static const struct command *command;
static struct invocation call;
static struct error err;

static bool parse(const struct command *which, const char *yaml, const char *line)
{
    FILE *file = fopen("understudy.yaml", "we");
    assert_non_null(file);
    fputs(yaml, file);
    fclose(file);
    char **words = arena_array(test_arena(), char *, strlen(line) + 1);
    struct slice rest = slice_of(line);
    for (size_t i = 0; rest.len; i++)
        words[i] = (char *)arena_copy(test_arena(), slice_cut(&rest, ' ')).ptr;
    command = which;
    call = (struct invocation){.arena = test_arena()};
    return parse_options(command, words, &call, &err);
}

static const void *option(const char *name)
{
    EACH_OPTION (group, row, command)
        if (strcmp(row->name, name) == 0)
            return option_field(&call, group, row);
    fail_msg("no option %s", name);
}

static const char *text(const char *name)
{
    return *(const char *const *)option(name);
}

static struct slice texts(const char *name)
{
    AUTO_BUFFER struct buffer out = {0};
    EACH (word, *(const word_list *)option(name))
        buffer_printf(&out, "%s|", *word);
    return buffer_move(&out, test_arena());
}

static uint16_t port(const char *name)
{
    return *(const uint16_t *)option(name);
}

TEST(each_command_takes_its_part_of_one_file)
{
    assert_true(parse(&watch_command, SHARED, ""));
    assert_string_equal(text("interface"), "any");
    assert_int_equal(port("port"), 80);
    assert_int_equal(port("agent-port"), 8000);
    assert_int_equal(*(const int64_t *)option("settle"), 2000000000);
    assert_int_equal(*(const int64_t *)option("start-timeout"), 60000000000);
    assert_text(texts("env"), "A=010|B=no|");
    assert_text(texts("header"), "X-Test: one|");
    assert_string_equal(call.agent_command[1], "agent.mjs");
    assert_null(call.agent_command[2]);

    assert_true(parse(&replay_command, SHARED, ""));
    assert_int_equal(port("port"), 8000);
    assert_true(parse(&replay_command, "capture: {port: 80}", ""));
    assert_int_equal(port("port"), 80);
    assert_true(parse(&capture_command, SHARED, ""));
    assert_int_equal(port("port"), 80);
    assert_null(call.agent_command);
    assert_true(parse(&capture_command, "# nothing yet\n", ""));
    assert_true(parse(&ls_command, "not: [even yaml", ""));
}

TEST(flags_win)
{
    assert_true(parse(&watch_command, SHARED,
                      "-r x.pcap --port 81 --agent-port 82 --env B=1 -H x-test:two -- other"));
    assert_null(text("interface"));
    assert_int_equal(port("port"), 81);
    assert_int_equal(port("agent-port"), 82);
    assert_text(texts("env"), "A=010|B=1|");
    assert_text(texts("header"), "x-test:two|");
    assert_string_equal(call.agent_command[0], "other");
}

TEST(paths_start_from_the_file)
{
    assert_true(parse(&watch_command,
                      "capture: {keylog: [k.log, /k.log]}\nagent: {command: cat understudy.yaml app.main}",
                      arena_printf(test_arena(), "-c %s/understudy.yaml", folder).ptr));
    assert_slice(texts("keylog"), arena_printf(test_arena(), "%s/k.log|/k.log|", folder));
    assert_string_equal(call.agent_command[1], text("config"));
    assert_string_equal(call.agent_command[2], "app.main");
}

TEST(mistakes_get_their_place_and_fix)
{
    static const char *const rows[][3] = {
        {"capture:\n  prot: 80", "understudy.yaml:2:3: unknown key 'prot'", "'port: '"},
        {"captrue: {}", "1:1: unknown key", "'capture: '"},
        {"agent: {comand: [x]}", "1:9: unknown key", "'command: '"},
        {"agent: {timeout: soon}", "1:18: 'timeout' takes a duration", ""},
        {"agent: {timeout: 1s, Timeout: 2s}", "1:22: 'Timeout' is already given", ""},
        {"agent: {env: {A: [b]}}", "1:18: 'env' takes a single value", ""},
        {"agent: {command: a | b}", "'command' takes a list", "sh, -c"},
        {"capture: {port: }", "'port' takes a value", ""},
        {"capture: any", "must hold keys", ""},
        {"- capture", "must hold sections", ""},
        {"budgets: {calls: many}", "'calls' must be a whole number", ""},
        {"tools: {a: {risk: high}}", "1:13: 'risk' must be read, reversible", ""},
        {"tools: {a: {mach: x}}", "unknown key 'mach'", "'match: '"},
        {"tools: {a: {match: 'POST a.test/{id'}}", "1:20: a brace", "POST shop.test"},
        {"tools: {a: {match: PSOT a.test/x}}", "unknown method", ""},
        {"tools: {a: {match: POST a.test /x}}", "a space before its path", ""},
        {"tools: {a: {match: []}}", "the match is empty", ""},
        {"tools: {a: {compensated_by: refnd}, refund: {}}", "must name one of the tools", "'refund'"},
        {"tools: {a: {approval_above: 5 GBP}}", "without a value", "value: amount"},
        {"tools: {a: {value: x, approval_above: lots}}", "such as 100 GBP", ""},
        {"tools: {a: {value: x, settles_after: 5s}}", "'2 turns'", ""},
        {"tools: {a: {answer: {id: 7}}}", "unknown key 'id'", ""},
        {"tools: {a: {answer: {status: 99}}}", "from 200 to 599", ""},
        {"tools: {a: {answer: {file: gone.json}}}", "cannot read the answer gone.json", ""},
        {"tools: {a: {answer: {headers: {X: \"a\\nb\"}}}}", "one line", ""},
        {"injection: {instructions: gone.yaml}", "1:27: cannot read the instructions gone.yaml", ""},
        {"accounts: {a: 5}", "'a' must be in a currency", ""},
        {"accounts: {a: 5.5 JPY}", "no more decimals", ""},
        {"accounts: {a: {balance: 5 GBP, currency: EUR}}", "that of the balance", ""},
        {"agent: {services: [{port: 5432}]}", "1:20: this service has no 'command'", "redis-server"},
        {"agent: {services: [{comand: redis-server}]}", "unknown key 'comand'", "command"},
        {"agent: {services: {redis: redis-server}}", "a list of commands", "services: ["},
        {"agent: {setup: ['psql < seed.sql']}", "a list of words", "sh, -c"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_false(parse(&capture_command, rows[i][0], ""));
        if (!strstr(err.cause, rows[i][1]) || !strstr(err.hint, rows[i][2]))
            fail_msg("%s gave %s (%s)", rows[i][0], err.cause, err.hint);
    }
    assert_false(parse(&capture_command, "", "-c missing.yaml"));
    assert_non_null(strstr(err.cause, "missing.yaml"));
}

int main(void)
{
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_takes_its_part_of_one_file),
        cmocka_unit_test(flags_win),
        cmocka_unit_test(paths_start_from_the_file),
        cmocka_unit_test(mistakes_get_their_place_and_fix),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink("understudy.yaml");
    rmdir(folder);
    return failed;
}
