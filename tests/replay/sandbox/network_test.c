#include "tests/replay/sandbox/stage.h"

#include <poll.h>
#include <sys/un.h>

#define assert_events(expected) assert_text(buffer_slice(&run.events), expected)

#define DIAL \
    "from socket import *\n" \
    "def dial(*to): print(create_connection(to).recv(9).decode(), end=' ')\n"

TEST(every_name_address_and_port_leads_to_the_sink)
{
    start_python(DIAL "dial('Shop.test', 443); dial('model.test', 80); dial('shop.test', 1)\n"
                      "dial('localhost', 6379); dial('127.9.9.9', 65535); dial('::1', 8080)\n"
                      "dial('198.19.255.1', 25); dial('2001:db8::7', 443)\n");
    assert_text(await_exit(), "sink sink sink sink sink sink sink sink ");
    assert_events("tcp shop.test 443\ntcp model.test 80\ntcp shop.test 1\ntcp 127.0.0.1 6379\n"
                  "tcp 127.9.9.9 65535\ntcp ::1 8080\ntcp 198.19.255.1 25\ntcp 2001:db8::7 443\n");
}

TEST(a_listener_inside_gets_only_what_is_meant_for_this_host)
{
    start_python(DIAL "server = create_server(('', 80))\n"
                      "for host in 'localhost', gethostname(), '198.18.0.1':\n"
                      "    create_connection((host, 80)); server.accept()\n"
                      "dial('shop.test', 80); server.close(); dial('localhost', 80)\n");
    assert_text(await_exit(), "sink sink ");
    assert_events("tcp shop.test 80\ntcp 127.0.0.1 80\n");
}

TEST(names_resolve_whichever_way_they_are_asked)
{
    start_python("from socket import *\n"
                 "address = getaddrinfo('a.test', 80, AF_INET, flags=AI_ADDRCONFIG)[0][4][0]\n"
                 "for family, server in (AF_INET, gethostbyname('ns.test')), (AF_INET6, '2001:db8::7'):\n"
                 "    s = socket(family, SOCK_DGRAM); s.connect((server, 53))\n"
                 "    s.send(b'id\\1\\0\\0\\1' + bytes(6) + b'\\1a\\4test\\0\\0\\1\\0\\1')\n"
                 "    print(inet_ntoa(s.recv(99)[-4:]) == address)\n");
    assert_text(await_exit(), "True\nTrue\n");
    assert_events("");
}

TEST(datagrams_are_reported_unless_something_inside_takes_them)
{
    start_python("from socket import *\n"
                 "inside, s = socket(AF_INET, SOCK_DGRAM), socket(AF_INET, SOCK_DGRAM)\n"
                 "inside.bind(('', 9000)); s.sendto(b'hello', ('localhost', 9000)); print(inside.recv(9))\n"
                 "s.sendto(b'x', ('stats.test', 9000)); s.sendto(b'', ('localhost', 8125))\n"
                 "socket(AF_INET6, SOCK_DGRAM).sendto(b'x', ('::1', 514))\n");
    assert_text(await_exit(), "b'hello'\n");
    assert_events("udp stats.test 9000\nudp 127.0.0.1 8125\nudp ::1 514\n");

    start_python("from socket import *; socket(AF_INET, SOCK_DGRAM).sendto(b'no query', ('127.0.0.1', 53))");
    await_exit();
    assert_events("udp 127.0.0.1 53\n");
}

TEST(the_agent_is_reached_on_any_address_that_it_listens_on)
{
    start_python("from socket import *; import select\n"
                 "hosts = '127.0.0.1', '::1', '0.0.0.0', '::', '127.0.0.7'\n"
                 "servers = [create_server((host, 8000 + i), family=AF_INET6 if ':' in host else AF_INET)\n"
                 "           for i, host in enumerate(hosts)]\n"
                 "twin = create_server(('::1', 8000), family=AF_INET6); print('ready')\n"
                 "while True:\n"
                 "    for s in select.select(servers, [], [])[0]: s.accept()[0].send(b'agent')\n");
    await_output("ready");
    uint16_t ports[8];
    assert_int_equal(sandbox_listening_ports(run.sandbox, ports, 2), 2);
    assert_int_equal(sandbox_listening_ports(run.sandbox, ports, COUNT_OF(ports)), 5);
    for (size_t i = 0; i < 5; i++) {
        assert_in_range(ports[i], 8000, 8004);
        AUTO_CLOSE int fd = sandbox_connect(run.sandbox, ports[i], &run.err);
        char answer[9];
        assert_int_equal(poll(&(struct pollfd){fd, POLLIN}, 1, -1), 1);
        assert_int_equal(read(fd, answer, sizeof(answer)), 5);
    }
    assert_int_equal(sandbox_connect(run.sandbox, 1, &run.err), -1);
    assert_int_equal(sandbox_connect(run.sandbox, 8005, &run.err), -1);
    assert_string_equal(run.err.cause, "the agent does not listen on port 8005");
    uv_run(&run.loop, UV_RUN_NOWAIT);
    assert_events("");
}

static struct pollfd canary(int type, const void *address, socklen_t size)
{
    int fd = socket(((const struct sockaddr *)address)->sa_family, type, 0);
    assert_return_code(bind(fd, address, size), errno);
    assert_true(type == SOCK_DGRAM || listen(fd, 1) == 0);
    return (struct pollfd){fd, POLLIN};
}

TEST(no_socket_outside_is_touched)
{
    struct sockaddr_in local = {AF_INET, htons(7001), {htonl(INADDR_LOOPBACK)}};
    struct pollfd canaries[] = {
        canary(SOCK_STREAM, &local, sizeof(local)),
        canary(SOCK_DGRAM, &local, sizeof(local)),
        canary(SOCK_STREAM, &(struct sockaddr_un){AF_UNIX, "\0canary"}, sizeof(sa_family_t) + 7),
        canary(SOCK_STREAM, &(struct sockaddr_un){AF_UNIX, "in.sock"}, sizeof(struct sockaddr_un)),
        canary(SOCK_STREAM, &(struct sockaddr_un){AF_UNIX, "../out.sock"}, sizeof(struct sockaddr_un)),
    };
    start_python(
        DIAL "dial('127.0.0.1', 7001); socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', 7001))\n"
             "print([socket(AF_UNIX).connect_ex(p) > 0 for p in ('\\0canary', 'in.sock', '../out.sock')])");
    assert_text(await_exit(), "sink [True, True, True]\n");
    assert_int_equal(poll(canaries, COUNT_OF(canaries), 0), 0);
    for (size_t i = 0; i < COUNT_OF(canaries); i++)
        close(canaries[i].fd);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        STAGED(every_name_address_and_port_leads_to_the_sink),
        STAGED(a_listener_inside_gets_only_what_is_meant_for_this_host),
        STAGED(names_resolve_whichever_way_they_are_asked),
        STAGED(datagrams_are_reported_unless_something_inside_takes_them),
        STAGED(the_agent_is_reached_on_any_address_that_it_listens_on),
        STAGED(no_socket_outside_is_touched),
    };
    return stage_main(argc, argv, tests, COUNT_OF(tests));
}
