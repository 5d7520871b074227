#include "cli/commands.h"
#include "cli/key.h"
#include "cli/terminal.h"
#include "core/base/json.h"
#include "replay/sandbox/sandbox.h"

#include <sys/socket.h>
#include <sys/stat.h>

enum { FORMAT_TEXT, FORMAT_JSON };

struct doctor_args {
    int format;
    struct key_args key;
};

enum health { HEALTH_OK, HEALTH_SKIPPED, HEALTH_WARNING, HEALTH_FAILED };

static const struct {
    const char *word;
    enum style style;
} healths[] = {{"ok", STYLE_GOOD}, {"skipped", STYLE_DIM}, {"warning", STYLE_WARNING}, {"failed", STYLE_BAD}};

struct finding {
    const char *name;
    enum health health;
    const char *detail, *fix; /* the fix may be NULL */
};

struct examination {
    struct arena *arena;
    LIST(struct finding) findings;
};

static void note(struct examination *e, const char *name, enum health health, const char *detail,
                 const char *fix)
{
    *list_push(e->arena, &e->findings) =
        (struct finding){name, health, arena_copy(e->arena, slice_of(detail)).ptr,
                         fix && *fix ? arena_copy(e->arena, slice_of(fix)).ptr : NULL};
}

static bool examine_sandbox(struct examination *e)
{
    static const enum health by_result[] = {
        [CHECK_UNTRIED] = HEALTH_SKIPPED, [CHECK_HELD] = HEALTH_OK, [CHECK_FAILED] = HEALTH_FAILED};
    struct sandbox_check checks[SANDBOX_CHECKS];
    struct error err;
    bool holds = sandbox_test_thoroughly(checks, &err), was_built = false;
    if (holds)
        note(e, "sandbox", HEALTH_OK, "a sandbox can be built", NULL);
    else
        note(e, "sandbox", HEALTH_FAILED, err.cause, err.hint);
    for (size_t i = 0; i < SANDBOX_CHECKS; i++)
        was_built = was_built || checks[i].result != CHECK_UNTRIED;
    for (size_t i = 0; was_built && i < SANDBOX_CHECKS; i++)
        note(e, checks[i].name, by_result[checks[i].result], checks[i].promise, NULL);
    return holds;
}

/* A packet socket of protocol 0 needs the privilege, and receives nothing. */
static void examine_capture(struct examination *e)
{
    AUTO_CLOSE int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        note(e, "capture", HEALTH_OK, "live capture is allowed", NULL);
        return;
    }
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    note(e, "capture", HEALTH_WARNING,
         "live capture (-i) is not allowed; -r, --listen and replay do not need it",
         arena_printf(e->arena, "sudo setcap cap_net_raw+ep '%s'", program ? program : "understudy").ptr);
}

static bool examine_key(struct examination *e, const struct key_args *args)
{
    struct loaded_key key;
    struct error err;
    if (!key_load(e->arena, args, &key, &err)) {
        note(e, "key", HEALTH_FAILED, err.cause, err.hint);
        return false;
    }
    const char *source = key.path ? key.path : args->file ? args->file : "$" KEY_VARIABLE;
    struct stat info;
    if (key.path && stat(key.path, &info) == 0 && info.st_mode & S_IROTH)
        note(e, "key", HEALTH_WARNING,
             arena_printf(e->arena, "every user can read the key in %s", source).ptr,
             arena_printf(e->arena, "chmod 600 '%s'", source).ptr);
    else
        note(e, "key", HEALTH_OK,
             arena_printf(e->arena, "the redaction key %s %s %s", key.key.id,
                          key.created ? "was made in" : "is in", source)
                 .ptr,
             NULL);
    key_wipe(&key.key);
    return true;
}

static void print_as_text(const struct examination *e)
{
    EACH (finding, e->findings) {
        print_styled(stdout, healths[finding->health].style, "%-8s", healths[finding->health].word);
        print_styled(stdout, STYLE_PLAIN, "%-16s %s", finding->name, finding->detail);
        putchar('\n');
        if (finding->fix) {
            print_styled(stdout, STYLE_PLAIN, "        fix: %s", finding->fix);
            putchar('\n');
        }
    }
}

static void print_as_json(const struct examination *e, bool is_fit)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_printf(&out, "{\"ok\":%s,\"checks\":[", is_fit ? "true" : "false");
    EACH (finding, e->findings) {
        json_write_comma(&out);
        buffer_printf(&out, "{\"name\":\"%s\",\"status\":\"%s\",\"detail\":", finding->name,
                      healths[finding->health].word);
        json_write_string(&out, slice_of(finding->detail));
        if (finding->fix) {
            json_write_key(&out, "fix");
            json_write_string(&out, slice_of(finding->fix));
        }
        buffer_add_byte(&out, '}');
    }
    buffer_add(&out, S("]}"));
    print_json_line(stdout, buffer_slice(&out));
}

static enum exit_status run(const struct invocation *call)
{
    const struct doctor_args *args = call->args;
    struct examination e = {.arena = call->arena};
    bool sandbox_holds = examine_sandbox(&e);
    examine_capture(&e);
    bool has_key = examine_key(&e, &args->key);
    if (args->format == FORMAT_JSON)
        print_as_json(&e, sandbox_holds && has_key);
    else
        print_as_text(&e);
    if (!sandbox_holds)
        return EXIT_MACHINE;
    return has_key ? EXIT_FINE : EXIT_NOT_PASSED;
}

static const struct option_def own_options[] = {
    {.name = "format",
     .value = "FORMAT",
     .type = OPTION_CHOICE,
     .field = offsetof(struct doctor_args, format),
     .choices = (const char *const[]){"text", "json", NULL},
     .preset = "text",
     .help = "How to print the checks"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Check this machine, and that nothing gets out of a sandbox on it",
    .usage = "[OPTIONS]",
    .description = "Builds a sandbox and tries each forbidden way out of it, against canaries of its own on "
                   "loopback and "
                   "in a temporary folder. Also checks the privilege to capture, and the redaction key, "
                   "which it makes if "
                   "there is none yet. Prints a line for each check, with the fix for any that fails. Exits "
                   "with 3 if no "
                   "sandbox can be built or one does not hold, and with 1 if the key is unusable.",
    .examples = "understudy doctor\n"
                "understudy doctor --format json\n",
    .groups = (const struct option_group[]){{own_options, 0},
                                            {key_options, offsetof(struct doctor_args, key)},
                                            {0}},
    .args_size = sizeof(struct doctor_args),
    .run = run,
};
