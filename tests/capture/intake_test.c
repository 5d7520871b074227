/* The limits that only large inputs reach. The formats themselves are tested in e2e/test_sources.py. */
#include "tests/support/support.h"

#include "capture/import/import.h"
#include "capture/unread.h"

static void on_time(void *user UNUSED, int64_t now_ns UNUSED)
{
}

static void on_begin(void *log, struct exchange *exchange)
{
    buffer_add(log, exchange->request->target);
}

static void on_end(void *log UNUSED, struct exchange *exchange)
{
    exchange_free(exchange);
}

static void on_loss(void *log, struct endpoint client UNUSED, struct endpoint server UNUSED,
                    int64_t from_ns UNUSED, int64_t until_ns UNUSED)
{
    buffer_add(log, S(" loss "));
}

#define ENTRY(second) \
    "{\"startedDateTime\":\"2026-01-31T09:30:0" second \
    "Z\",\"request\":{\"method\":\"GET\",\"url\":\"/" second "\"}}"

static struct slice order_within(size_t window_bytes)
{
    static const struct exchange_events events = {.on_begin = on_begin, .on_end = on_end, .on_loss = on_loss};
    AUTO_BUFFER struct buffer log = {0};
    struct error err;
    struct import *import = import_new(&(struct import_options){0, window_bytes, &events, on_time, &log});
    import_begin_file(import, IMPORT_HAR);
    assert_true(import_feed(import, S("{\"log\":{\"entries\":[" ENTRY("2") "," ENTRY("1") "]}}"), &err));
    assert_true(import_end_file(import, &err));
    import_finish(import, false);
    EACH (counter, import_counters(import))
        if (counter->fix && counter->value)
            buffer_printf(&log, " %s", counter->name);
    import_free(import);
    return buffer_move(&log, test_arena());
}

TEST(an_entry_past_the_window_is_kept_and_casts_doubt)
{
    assert_text(order_within(IMPORT_WINDOW_BYTES), "/1/2");
    assert_text(order_within(1), "/2 loss /1 exchanges_out_of_order");
}

TEST(protocols_are_known_by_their_first_bytes)
{
    static const struct {
        struct slice opening;
        const char *protocol;
    } rows[] = {
        {S_INIT("\0\0\0\x08\x04\xd2\x16\x2f"), "PostgreSQL"},
        {S_INIT("\0\0\0\x10\0\x03\0\0user\0a\0\0"), "PostgreSQL"},
        {S_INIT("\x05\0\0\0\x0a"
                "8.0\0"),
         "MySQL"},
        {S_INIT("\x10\0\0\0\1\0\0\0\0\0\0\0\xdd\x07\0\0"), "MongoDB"},
        {S_INIT("\0\0\0\x08\0\x12\0\x03\0\0\0\1"), "Kafka"},
        {S_INIT("*1\r\n$4\r\nPING\r\n"), "Redis"},
        {S_INIT("AMQP\0\0\x09\x01"), "AMQP"},
        {S_INIT("220 mail.test ESMTP\r\n"), "SMTP"},
        {S_INIT("220 files.test FTP\r\n"), ""},
        {S_INIT(""), ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(slice_of(protocol_by_opening(rows[i].opening)), rows[i].protocol);
}

static bool always(void *user UNUSED, struct endpoint client UNUSED, struct endpoint server UNUSED)
{
    return true;
}

TEST(servers_are_bounded_and_a_possible_client_is_never_named)
{
    struct unread unread = {.is_agents = always};
    unread_add(&unread, (struct endpoint){.port = 8443}, (struct endpoint){.port = 1500}, NULL, 10);
    for (unsigned port = 10000; port < 10000 + 2 * MAX_UNREAD_SERVERS; port++)
        unread_add(&unread, (struct endpoint){.port = 40000}, (struct endpoint){.port = (uint16_t)port}, NULL,
                   10);
    assert_int_equal(unread.servers.count, MAX_UNREAD_SERVERS);
    assert_text(unread.servers.items[0].server, "others");
    assert_int_equal(unread.servers.items[0].bytes, 10 * (MAX_UNREAD_SERVERS + 2));
    arena_free(&unread.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_past_the_window_is_kept_and_casts_doubt),
        cmocka_unit_test(protocols_are_known_by_their_first_bytes),
        cmocka_unit_test(servers_are_bounded_and_a_possible_client_is_never_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
