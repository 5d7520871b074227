#include "replay/sandbox/services.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>

_Static_assert(sizeof(struct news) <= PIPE_BUF, "a pipe must carry news in one piece");

/* Each word is led by one of these. A service or a setup command ends with the word that says which it is. */
enum { AGENT_PORT = 'a', TIMEOUT = 't', COMMAND = 'c', READY = 'r', SERVICE = 's', SETUP = 'u' };

static void add_words(struct arena *arena, string_list *words, char tag, char *const *command)
{
    for (; command && *command; command++)
        *list_push(arena, words) = arena_printf(arena, "%c%s", tag, *command).ptr;
}

static void add_number(struct arena *arena, string_list *words, char tag, long long number)
{
    *list_push(arena, words) = arena_printf(arena, "%c%lld", tag, number).ptr;
}

string_list services_to_words(struct arena *arena, const struct services *services)
{
    string_list words = {0};
    EACH (service, services->list) {
        add_words(arena, &words, COMMAND, service->command);
        add_words(arena, &words, READY, service->ready);
        add_number(arena, &words, service->is_setup ? SETUP : SERVICE, service->port);
    }
    if (words.count) {
        add_number(arena, &words, AGENT_PORT, services->agent_port);
        add_number(arena, &words, TIMEOUT, services->timeout_ns);
    }
    return words;
}

static char *const *take_command(struct arena *arena, string_list *words)
{
    if (words->count)
        *list_push(arena, words) = NULL;
    char *const *command = (char *const *)words->items;
    *words = (string_list){0};
    return command;
}

struct services services_from_words(struct arena *arena, string_list words)
{
    struct services services = {0};
    string_list command = {0}, ready = {0};
    EACH (word, words) {
        char tag = **word;
        long long number = strtoll(*word + 1, NULL, 10);
        if (tag == COMMAND)
            *list_push(arena, &command) = *word + 1;
        else if (tag == READY)
            *list_push(arena, &ready) = *word + 1;
        else if (tag == AGENT_PORT)
            services.agent_port = (uint16_t)number;
        else if (tag == TIMEOUT)
            services.timeout_ns = number;
        else
            *list_push(arena, &services.list) = (struct service){
                take_command(arena, &command), take_command(arena, &ready), (uint16_t)number, tag == SETUP};
    }
    return services;
}

int news_open(int *door, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        error_set_errno(err, "cannot make a pipe for news of the services");
        return -1;
    }
    *door = ends[0];
    return ends[1];
}

bool news_has_port(const struct news *news, uint16_t port)
{
    for (size_t i = 0; i < MAX_SERVICE_PORTS; i++)
        if (news->ports[i] == port)
            return true;
    return false;
}

void news_tell(int pipe, const struct news *news)
{
    UNUSED ssize_t written = write(pipe, news, sizeof(*news));
}

void news_tell_error(int pipe, const struct error *err)
{
    struct news told = {.failed = true, .who = "agent"};
    snprintf(told.what, sizeof(told.what), "did not start: %.200s", err->cause);
    snprintf(told.hint, sizeof(told.hint), "%.250s", err->hint);
    news_tell(pipe, &told);
}

static bool looks_like_postgres(const struct service *service, uint16_t port)
{
    for (char *const *word = service->command; *word; word++)
        if (strstr(*word, "postgres"))
            return true;
    return port == 5432;
}

/* It listens a moment before it has recovered, and until then refuses a session with the code 57P03. */
bool postgres_is_starting(const struct service *service, uint16_t port)
{
    static const char startup[] = "\0\0\0\x17\0\3\0\0user\0postgres\0"; /* length, version 3.0, parameters */
    if (!looks_like_postgres(service, port))
        return false;
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    struct timeval patience = {.tv_sec = 2};
    char reply[512];
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) != 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        send(fd, startup, sizeof(startup), MSG_NOSIGNAL) < 0)
        return false;
    ssize_t len = recv(fd, reply, sizeof(reply), 0);
    return len > 0 && slice_contains(slice_at(reply, (size_t)len), S("C57P03"));
}

/* No port that may carry HTTP: a call to some other host on it must reach the sink, or an action is missed.
 */
bool is_store_port(uint16_t port)
{
    /* MySQL, NATS, PostgreSQL, AMQP, Redis, PgBouncer, Cassandra, Kafka, Memcached, MongoDB */
    static const uint16_t ports[] = {3306, 4222, 5432, 5672, 6379, 6432, 9042, 9092, 11211, 27017};
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        if (ports[i] == port)
            return true;
    return false;
}
