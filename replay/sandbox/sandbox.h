/*
 * Runs the candidate where it has no way out. Every name resolves, and every address and port on which
 * nothing inside listens leads to on_connection(). A sandbox belongs to the thread of its loop.
 */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/slice.h"

#include <uv.h>

/* A server that runs beside the agent, or a command that prepares one. Commands end in NULL. */
struct service {
    char *const *command;
    char *const *ready; /* is run until it succeeds, once the server listens; or NULL */
    uint16_t port;      /* 0 for whichever it opens */
    bool is_setup;      /* it runs to its end */
};

typedef LIST(struct service) service_list;

/* They start in order, each when the one before is ready. The agent comes last. */
struct services {
    service_list list;
    uint16_t agent_port; /* which none may take */
    int64_t timeout_ns;  /* for each */
};

/* For all of a sandbox's processes together. Past one, it is killed and on_exit() says why. 0 is none. */
struct sandbox_limits {
    uint64_t memory_bytes; /* with the files that they write */
    uint64_t processes;    /* and threads */
    int64_t cpu_ns;        /* since the start, or sandbox_renew_cpu_time() */
};

struct sandbox_options {
    char *const *command;      /* ends in NULL; run in the working directory */
    const char *const *hidden; /* files and folders that the agent must not read; ends in NULL, or is NULL */
    const char *const *env;    /* NAME=VALUE, on top of the allowed variables; ends in NULL, or is NULL */
    struct slice authority;    /* a PEM certificate that runtimes inside trust, and no other; may be empty */
    struct services services;
    bool shifts_clock;         /* see sandbox_shift_clock() */
    const char *const *mounts; /* more files and folders to show, read-only; ends in NULL, or is NULL */
    const char *folder;        /* to run in, if not the working directory; its changes cannot be listed */
    struct sandbox_limits limits;
};

/* Where the agent meant to go. */
struct destination {
    char host[256]; /* the name that it looked up, else the address */
    uint16_t port;
};

struct sandbox_events {
    /* The agent made a TCP connection. The callee owns `fd`, which is non-blocking. */
    void (*on_connection)(void *user, int fd, const struct destination *to);
    /* The agent sent a datagram other than a DNS query. It went nowhere. */
    void (*on_datagram)(void *user, const struct destination *to);
    /* The command has ended: "exited with status 1", "was killed by SIGSEGV". */
    void (*on_exit)(void *user, const char *how);
};

struct sandbox;

/* Call first in main(). If this process was started to build a sandbox, it does that and never returns.
 */
void sandbox_main(int argc, char **argv);

/*
 * Forks a process that starts every later sandbox, so that this one can give up its privileges. Call it once,
 * before any thread starts. `restrict_itself` runs in the new process, and sets errno if it fails.
 */
MUST_CHECK bool sandbox_start_launcher(bool (*restrict_itself)(void *user), void *user, struct error *err);

/* Returns once the command runs. If any part of the boundary cannot be built, nothing runs. Borrows
 * `events`.
 */
MUST_CHECK struct sandbox *sandbox_start(uv_loop_t *loop, const struct sandbox_options *options,
                                         const struct sandbox_events *events, void *user, struct error *err);
/* Kills all that runs inside. No event follows. Not from inside an event; the loop must run once more. */
void sandbox_stop(struct sandbox *s);

/* Whether the command has yet to start, because its services are not ready. */
bool sandbox_awaits_services(struct sandbox *s);
/* After on_exit(): whether a service or a setup command was the cause. sandbox_output() is then that
 * one's.
 */
bool sandbox_blames_service(const struct sandbox *s, struct error *err);
/* Takes `fd` if it was meant for a database elsewhere, and a service stands in for that. */
bool sandbox_lead_to_service(struct sandbox *s, int fd, const struct destination *to);
/* Puts the agent's wall clock so far ahead of the real one. Needs `shifts_clock`. */
MUST_CHECK bool sandbox_shift_clock(struct sandbox *s, int64_t seconds);
void sandbox_renew_cpu_time(struct sandbox *s);

/* `path` starts from the working directory. `how` is a constant: "created", "modified" or "deleted". */
typedef void sandbox_change_fn(void *user, struct slice path, const char *how);
/* The project's files that the agent has changed so far, in no order. */
void sandbox_list_changes(struct sandbox *s, sandbox_change_fn *on_change, void *user);

/* The TCP ports that the agent listens on, at most `capacity` of them. */
size_t sandbox_listening_ports(struct sandbox *s, uint16_t *ports, size_t capacity);
/* A non-blocking socket connected to the agent's `port`, or -1. It never leads back to on_connection().
 */
MUST_CHECK int sandbox_connect(struct sandbox *s, uint16_t port, struct error *err);
/* The last few kilobytes of the agent's standard output and error. Valid until the loop next runs. */
struct slice sandbox_output(struct sandbox *s);
/*
 * For the message when an agent fails to start: a sentence that names the variables that were withheld or
 * replaced, and the files that were emptied. It holds no values. Valid until sandbox_stop().
 */
const char *sandbox_withheld(const struct sandbox *s);

enum check_result { CHECK_UNTRIED, CHECK_HELD, CHECK_FAILED };
enum { SANDBOX_CHECKS = 20 };

struct sandbox_check {
    const char *name, *promise;
    enum check_result result;
};

/* Each builds a sandbox and tries ways out of it, against canaries of its own. False unless all hold. */
MUST_CHECK bool sandbox_test_quickly(struct error *err);
/* Always fills `checks`. Sets a variable meanwhile, so no other thread may be running. */
MUST_CHECK bool sandbox_test_thoroughly(struct sandbox_check checks[SANDBOX_CHECKS], struct error *err);
