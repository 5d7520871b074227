#include "core/base/own.h"

#include "core/base/clock.h"
#include "tests/support/support.h"

#include <netinet/in.h>
#include <unistd.h>

union address {
    struct sockaddr_in v4;
    struct sockaddr any;
};

static union address address_of(int fd)
{
    union address address = {0};
    assert_int_equal(getsockname(fd, &address.any, &(socklen_t){sizeof(address)}), 0);
    return address;
}

static struct own_end end_of(int fd)
{
    return (struct own_end){{[10] = 0xFF, 0xFF, 127, 0, 0, 1}, ntohs(address_of(fd).v4.sin_port)};
}

static int open_server(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    union address any = {{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    assert_true(bind(fd, &any.any, sizeof(any)) == 0 && listen(fd, 8) == 0);
    return fd;
}

static int dial(int server, bool as_a_library)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    union address to = address_of(server);
    assert_int_equal(as_a_library ? connect(fd, &to.any, sizeof(to)) : own_connect(fd, &to.any, sizeof(to)),
                     0);
    return fd;
}

TEST(a_dial_explains_one_connection_of_its_own_time)
{
    AUTO_CLOSE int server = open_server();
    int64_t began_ns = clock_monotonic_ns();
    int fd = dial(server, false);
    struct own_end client = end_of(fd);
    close(fd);
    assert_false(own_claim(client, end_of(server), began_ns - NS_PER_SECOND));
    assert_false(own_claim(client, end_of(server), clock_monotonic_ns() + 3 * NS_PER_SECOND));
    assert_true(own_claim(client, end_of(server), began_ns));
    assert_false(own_claim(client, end_of(server), began_ns));
}

TEST(a_librarys_socket_is_ours_while_it_is_open_and_no_other_to_its_server)
{
    AUTO_CLOSE int server = open_server();
    struct own_dialing dialing;
    own_dialing_begin(&dialing, end_of(server).port);
    int early = dial(server, true);
    struct own_end client = end_of(early), stranger = client;
    stranger.port ^= 1;
    assert_true(own_claim(client, end_of(server), clock_monotonic_ns()));
    assert_false(own_claim(stranger, end_of(server), clock_monotonic_ns()));
    AUTO_CLOSE int late = dial(server, true);
    own_dialing_end(&dialing);
    int64_t later_ns = clock_monotonic_ns() + 3600 * NS_PER_SECOND;
    assert_true(own_claim(end_of(late), end_of(server), later_ns));
    assert_true(own_claim(client, end_of(server), later_ns));
    close(early);
    assert_false(own_claim(client, end_of(server), later_ns));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dial_explains_one_connection_of_its_own_time),
        cmocka_unit_test(a_librarys_socket_is_ours_while_it_is_open_and_no_other_to_its_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
