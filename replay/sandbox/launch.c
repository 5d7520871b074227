/* Starts and ends the keeper. */
#include "replay/sandbox/environment.h"
#include "replay/sandbox/fake_time.h"
#include "replay/sandbox/outside.h"
#include "replay/sandbox/services.h"
#include "replay/sandbox/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

/* How much the agent can print before it has to wait for our loop. */
enum { OUTPUT_PIPE_BYTES = 1 << 20 };

static const char *find_home(struct arena *arena)
{
    const char *home = getenv("HOME");
    struct passwd entry, *user = NULL;
    char strings[4096];
    if (!home || home[0] != '/')
        home =
            getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &user) == 0 && user ? user->pw_dir : "";
    /* Containers and services often have "/" for a home. */
    return home[0] == '/' && strlen(home) > 1 ? arena_copy(arena, slice_of(home)).ptr : "/home/agent";
}

static const char *find_sudo_home(struct arena *arena, const char *otherwise)
{
    const char *name = getenv("SUDO_USER");
    struct passwd entry, *user = NULL;
    char strings[4096];
    bool found = name && getpwnam_r(name, &entry, strings, sizeof(strings), &user) == 0 && user;
    return found && user->pw_dir[0] == '/' ? arena_copy(arena, slice_of(user->pw_dir)).ptr : otherwise;
}

static string_list list_of(struct arena *arena, const char *const *strings)
{
    string_list list = {0};
    for (; strings && *strings; strings++)
        *list_push(arena, &list) = *strings;
    return list;
}

static bool send_order(struct launch *l, const struct order *order, struct error *err)
{
    AUTO_CLOSE int order_fd = order_write(order, err);
    if (order_fd < 0)
        return false;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(err, "cannot make a channel to the sandbox");
    l->channel = ends[0];
    AUTO_CLOSE int their_channel = ends[1];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(err, "cannot make a pipe for the agent's output");
    l->output = ends[0];
    AUTO_CLOSE int their_output = ends[1];
    fcntl(l->output, F_SETPIPE_SZ, OUTPUT_PIPE_BYTES);
    fchmod(l->output, 0622); /* an agent that runs as another user can still open /dev/stdout */

    return keeper_start(l, order_fd, their_output, their_channel, err);
}

static bool await_greeting(struct launch *l, struct greeting *greeting, struct error *err)
{
    bool greeted = channel_receive(l->channel, greeting, sizeof(*greeting), l->doors, DOOR_COUNT);
    if (greeted && !greeting->started) {
        *err = greeting->error;
        return false;
    }
    if (greeted && l->doors[DOOR_COUNT - 1] >= 0)
        return true;
    error_set(err, greeted ? "cannot take the sandbox's sockets: too many open files"
                           : "the sandbox was killed while it was being built");
    err->machine = true;
    return fail_hint(err, "check the limits on memory and open files (ulimit -a), and the kernel's log");
}

static void add_names(struct buffer *out, const char *heading, const slice_list *names)
{
    EACH (name, *names)
        buffer_printf(out, "%s%.*s", name == names->items ? heading : ", ", FMT(*name));
}

static void describe_withheld(struct buffer *out, const struct environment *env, const char *emptied)
{
    buffer_add(out,
               S("the sandbox shows only the working directory, the system and the command's installation "
                 "(--mount adds more), and no fixture or capture"));
    if (*emptied)
        buffer_printf(out, "; files that it emptied: %s", emptied);
    add_names(out, "; variables whose secrets it replaced: ", &env->replaced);
    add_names(out, "; variables that it withheld: ", &env->withheld);
    buffer_add_byte(out, '\0');
}

bool launch_start(struct launch *l, const struct sandbox_options *options, struct error *err)
{
    *l = (struct launch){.keeper_gone = -1, .channel = -1, .output = -1};
    for (size_t i = 0; i < DOOR_COUNT; i++)
        l->doors[i] = -1;

    if (slice_contains(options->authority, S("PRIVATE KEY")))
        return fail(err, "the authority's private key must stay outside the sandbox");

    AUTO_ARENA struct arena arena = {0};
    const char *home = find_home(&arena);
    const char *authority = options->authority.len ? arena_copy(&arena, options->authority).ptr : NULL;
    const char *const *extra = authority ? trust_variables(&arena, options->env) : options->env;
    struct environment env = environment_build(&arena, (const char *const *)environ, extra, home);
    struct order order = {
        .command = list_of(&arena, (const char *const *)options->command),
        .env = env.variables,
        .hidden = list_of(&arena, options->hidden),
        .services = services_to_words(&arena, &options->services),
        .clock_library = options->shifts_clock ? fake_time_find(&arena, err) : NULL,
        .mounts = list_of(&arena, options->mounts),
        .folder = options->folder,
        .max_processes = options->limits.processes,
        .home = home,
        .sudo_home = find_sudo_home(&arena, home),
        .authority = authority,
    };
    if (options->shifts_clock && !order.clock_library)
        return false;
    struct greeting greeting;
    if (!send_order(l, &order, err) || !await_greeting(l, &greeting, err))
        return false;
    describe_withheld(&l->withheld, &env, greeting.emptied);
    return true;
}

void launch_end(struct launch *l)
{
    if (l->channel >= 0)
        shutdown(l->channel, SHUT_RDWR);
    keeper_await_end(l);
    close_if_open(&l->channel);
    close_if_open(&l->output);
    for (size_t i = 0; i < DOOR_COUNT; i++)
        close_if_open(&l->doors[i]);
    buffer_free(&l->withheld);
}
