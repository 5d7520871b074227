#include "capture/source/source.h"
#include "capture/traffic.h"
#include "tests/support/support.h"

#include <arpa/inet.h>
#include <linux/capability.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { RING_BYTES = 64 * 1024 * 1024 };

#define FILE_HEADER(link_type) "\xd4\xc3\xb2\xa1\2\0\4\0\0\0\0\0\0\0\0\0\0\0\4\0" link_type "\0\0\0"
/* At 1.000002 s: two bytes of nine. */
#define RECORD "\1\0\0\0\2\0\0\0\2\0\0\0\x09\0\0\0hi"

static struct source *open_bytes(struct slice bytes, struct error *err)
{
    AUTO_CLOSE int fd = memfd_create("capture", 0);
    assert_int_equal(write(fd, bytes.ptr, bytes.len), bytes.len);
    return source_open_file(arena_printf(test_arena(), "/proc/self/fd/%d", fd).ptr, err);
}

static void assert_error(const struct error *err, const char *cause, bool machine)
{
    if (!strstr(err->cause, cause))
        fail_msg("\"%s\" lacks \"%s\"", err->cause, cause);
    assert_int_equal(err->machine, machine);
}

TEST(a_truncated_file_gives_what_came_before_the_damage)
{
    struct error err;
    struct packet packet;
    struct source *source = open_bytes(S(FILE_HEADER("\1") RECORD "\1\0\0"), &err);
    assert_int_equal(source_next(source, &packet, &err), SOURCE_PACKET);
    assert_text(packet.bytes, "hi");
    assert_int_equal(packet.original_len, 9);
    assert_int_equal(packet.time_ns, 1000002000);
    assert_int_equal(source_next(source, &packet, &err), SOURCE_FAILED);
    assert_error(&err, "is truncated: it ends in the middle of packet 2", false);
    assert_int_equal(source_progress(source).done_bytes, 45);
    assert_int_equal(source_progress(source).total_bytes, 45);
    source_close(source);
}

TEST(a_file_that_cannot_be_read_says_why)
{
    static const struct {
        struct slice bytes;
        const char *cause;
    } files[] = {
        {S_INIT(""), "is empty"},
        {S_INIT("some notes that are no capture"), "is not a pcap or pcapng capture"},
        {S_INIT("\x1f\x8b\x08\0\0\0"), "its gzip data is truncated"},
        {S_INIT("BZh91AY&SY"), "compressed with bzip2"},
        {S_INIT(FILE_HEADER("\x69")), "its link type, 802.11,"},
    };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_null(open_bytes(files[i].bytes, &err));
        assert_error(&err, files[i].cause, false);
        assert_true(err.hint[0]);
    }
    assert_null(source_open_file("/no/such.pcap", &err));
    assert_error(&err, "cannot open /no/such.pcap: No such file", false);
    assert_null(source_open_file("/", &err));
    assert_error(&err, "Is a directory", false);
}

static void keep_secrets(void *user, struct slice key_log)
{
    buffer_add(user, key_log);
}

TEST(embedded_secrets_come_before_the_packets_that_follow_them)
{
    struct error err;
    struct packet packet;
    AUTO_BUFFER struct buffer secrets = {0};
    struct source *source = open_bytes(test_file("fuzz/corpus/savefile/two-sections"), &err);
    source_on_secrets(source, keep_secrets, &secrets);
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(source_next(source, &packet, &err), SOURCE_PACKET);
        assert_text(packet.bytes, i % 3 ? "hi" : "hello");
        assert_text(buffer_slice(&secrets), i < 3 ? "keys\n" : "keys\nkeys\n");
    }
    assert_int_equal(source_next(source, &packet, &err), SOURCE_END);
    source_close(source);
}

TEST(a_pipe_is_read_as_it_comes_and_can_be_stopped)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct slice bytes = S(FILE_HEADER("\1") RECORD);
    assert_int_equal(write(ends[1], bytes.ptr, bytes.len), bytes.len);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    struct error err;
    struct packet packet;
    struct source *source = source_open_file("-", &err);
    assert_int_equal(source_next(source, &packet, &err), SOURCE_PACKET);
    assert_int_equal(source_progress(source).total_bytes, 0);
    assert_int_equal(source_next(source, &packet, &err), SOURCE_IDLE);
    for (size_t i = 0; i < sizeof(RECORD) - 1; i++) {
        assert_int_equal(source_seen_until_ns(source), 1000002000);
        assert_int_equal(write(ends[1], &RECORD[i], 1), 1);
        assert_int_equal(source_next(source, &packet, &err),
                         i < sizeof(RECORD) - 2 ? SOURCE_IDLE : SOURCE_PACKET);
    }
    source_stop(source);
    assert_int_equal(source_next(source, &packet, &err), SOURCE_END);
    source_close(source);
}

/* Live tests run in a network namespace of their own, which has only loopback. */
static bool isolated;

static bool isolate(void)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        return false;
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM, 0);
    return ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0;
}

static void carry(int from, int to, struct slice bytes)
{
    static char received[1 << 20];
    for (size_t left = bytes.len; left;) {
        ssize_t sent = send(from, bytes.ptr, bytes.len, MSG_DONTWAIT);
        bytes = slice_from(bytes, sent > 0 ? (size_t)sent : 0);
        ssize_t got = recv(to, received, sizeof(received), 0);
        assert_true(got > 0);
        left -= (size_t)got;
    }
}

static void exchange_on_loopback(struct slice body)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t len = sizeof(address);
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM, 0);
    AUTO_CLOSE int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, len), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &len), 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, len), 0);
    AUTO_CLOSE int server = accept(listener, NULL, NULL);
    carry(client, server,
          arena_printf(test_arena(), "POST / HTTP/1.1\r\nContent-Length: %zu\r\n\r\n", body.len));
    carry(client, server, body);
    carry(server, client, S("HTTP/1.1 204 No Content\r\n\r\n"));
}

static void on_begin(void *user UNUSED, struct exchange *exchange UNUSED)
{
}

static void on_end(void *user, struct exchange *exchange)
{
    *(struct exchange **)user = exchange;
}

static void drain(struct source *source, struct traffic *traffic)
{
    source_stop(source);
    struct packet packet;
    struct error err;
    for (enum source_status status; (status = source_next(source, &packet, &err)) != SOURCE_END;) {
        assert_int_not_equal(status, SOURCE_FAILED);
        if (status == SOURCE_PACKET)
            traffic_packet(traffic, &packet);
        else
            poll(&(struct pollfd){source_fd(source), POLLIN, 0}, 1, 20);
    }
}

static void check_live(const char *interface)
{
    enum { BODY_BYTES = 300 * 1000 };
    static const struct exchange_events events = {on_begin, on_end, NULL, NULL};
    char *body = arena_bytes(test_arena(), BODY_BYTES);
    uint64_t seed = 1;
    for (size_t i = 0; i < BODY_BYTES; i++)
        body[i] = (char)test_random(&seed, 256);
    struct error err;
    struct source *source = source_open_live(interface, RING_BYTES, &err);
    if (!source)
        fail_msg("%s", err.cause);
    exchange_on_loopback(slice_at(body, BODY_BYTES));

    struct exchange *exchange = NULL;
    struct traffic *traffic = traffic_new(&events, &exchange);
    drain(source, traffic);
    if (!exchange)
        fail_msg("no exchange on %s", interface);
    assert_slice(exchange->request->body, slice_at(body, BODY_BYTES));
    assert_int_equal(exchange->response->status, 204);
    assert_true(traffic_port_carried(traffic, exchange->server.port, PORT_HTTP));
    assert_false(traffic_port_carried(traffic, exchange->server.port, PORT_TLS));
    assert_int_equal(source_counters(source).items[0].value, 0);
    exchange_free(exchange);
    traffic_free(traffic);
    source_close(source);
}

TEST(a_large_request_sent_just_before_the_stop_is_whole)
{
    if (!isolated)
        skip();
    check_live("lo");
    check_live("any");
}

TEST(what_overflows_the_ring_is_counted)
{
    enum { FLOOD_BYTES = 140 * 1024 * 1024 };
    if (!isolated)
        skip();
    struct error err;
    struct source *source = source_open_live("lo", RING_BYTES, &err);
    assert_non_null(source);
    AUTO_FREE char *flood = must_alloc(FLOOD_BYTES);
    exchange_on_loopback(slice_at(flood, FLOOD_BYTES));
    const struct counter *drops = source_counters(source).items;
    assert_string_equal(drops->name, "kernel_drops");
    assert_true(drops->value > 0);
    source_close(source);
}

TEST(a_missing_interface_lists_those_that_exist)
{
    struct error err;
    assert_null(source_open_live("absent0", RING_BYTES, &err));
    assert_error(&err, "cannot capture on absent0: there is no such interface", false);
    assert_non_null(strstr(err.hint, "any, lo"));
}

/* This comes last, since it gives up the privilege for good. */
TEST(a_missing_privilege_is_put_down_to_the_machine)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {0};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
    struct error err;
    assert_null(source_open_live("lo", RING_BYTES, &err));
    assert_error(&err, "cannot capture on lo: permission denied", true);
    assert_non_null(strstr(err.hint, "CAP_NET_RAW"));
}

int main(void)
{
    isolated = isolate();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_truncated_file_gives_what_came_before_the_damage),
        cmocka_unit_test(a_file_that_cannot_be_read_says_why),
        cmocka_unit_test(embedded_secrets_come_before_the_packets_that_follow_them),
        cmocka_unit_test(a_pipe_is_read_as_it_comes_and_can_be_stopped),
        cmocka_unit_test(a_large_request_sent_just_before_the_stop_is_whole),
        cmocka_unit_test(what_overflows_the_ring_is_counted),
        cmocka_unit_test(a_missing_interface_lists_those_that_exist),
        cmocka_unit_test(a_missing_privilege_is_put_down_to_the_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
