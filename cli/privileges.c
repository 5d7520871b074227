#include "cli/privileges.h"

#include "cli/capabilities.h"
#include "cli/options.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* To map every user into a sandbox, enter the project, and make namespaces where only root may. */
#define LAUNCHER_CAPABILITIES \
    (CAPABILITY(CAP_SETUID) | CAPABILITY(CAP_SETGID) | CAPABILITY(CAP_SETFCAP) | CAPABILITY(CAP_SYS_ADMIN) | \
     CAPABILITY(CAP_DAC_OVERRIDE))

static bool blame_machine(struct error *err, const char *hint)
{
    err->machine = true;
    return fail_hint(err, "%s", hint);
}

/* The limit alone would not do: the kernel ignores it when it pipes dumps to a program. */
bool forbid_core_dumps(struct error *err)
{
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0)
        return true;
    error_set_errno(err, "cannot turn off core dumps, which would hold raw data or the key");
    return blame_machine(err, "allow the setrlimit and prctl system calls");
}

static const struct passwd *find_user(const char *name)
{
    uint64_t number;
    const struct passwd *user = getpwnam(name);
    if (user || !slice_to_u64(slice_of(name), &number) || number >= (uid_t)-1)
        return user;
    /* Containers often run as a number that has no entry. */
    static struct passwd nameless = {.pw_name = (char *)"", .pw_dir = (char *)""};
    nameless.pw_uid = nameless.pw_gid = (uid_t)number;
    user = getpwuid((uid_t)number);
    return user ? user : &nameless;
}

bool privileges_plan(struct privileges *p, const struct invocation *call, const char *name, bool is_live,
                     struct error *err)
{
    *p = (struct privileges){.call = call, .is_to_drop = is_live || name};
    if (!name)
        return true;
    const struct passwd *user = find_user(name);
    if (!user) {
        error_set(err, "there is no user '%s'", name);
        return fail_hint(err, "give --user a name or a number that `getent passwd` lists");
    }
    p->uid = user->pw_uid;
    p->gid = user->pw_gid;
    p->changes_user = p->uid != geteuid();
    if (!p->changes_user)
        return true;
    setenv("HOME", user->pw_dir, 1);
    setenv("USER", user->pw_name, 1);
    setenv("LOGNAME", user->pw_name, 1);
    if (initgroups(user->pw_name, p->gid) == 0)
        return true;
    error_set_errno(err, "cannot become the user %s", name);
    return blame_machine(err, "only root can change user: use sudo, or leave out --user");
}

static struct powers powers_of(const struct privileges *p, uint64_t kept)
{
    return (struct powers){.changes_user = p->changes_user, .uid = p->uid, .gid = p->gid, .kept = kept};
}

static bool restrict_launcher(void *user)
{
    const struct privileges *p = user;
    bool stays_root = geteuid() == 0 && !p->changes_user;
    struct powers powers = powers_of(p, stays_root ? LAUNCHER_CAPABILITIES : 0);
    /* The kernel refuses to run a program that `setcap` has given more than the bounding set holds. */
    powers.bounding = powers.kept;
    if (program_has_capabilities())
        powers.bounding = UINT64_MAX;
    return powers_limit(&powers) && prctl(PR_SET_DUMPABLE, 0) == 0; /* its environment may hold the key */
}

bool privileges_start_launcher(struct privileges *p, struct error *err)
{
    return !p->is_to_drop || sandbox_start_launcher(restrict_launcher, p, err);
}

bool privileges_load_key(const struct privileges *p, const struct key_args *args, struct loaded_key *key,
                         struct error *err)
{
    if (!p->changes_user || args->file)
        return key_load(p->call->arena, args, key, err);
    uid_t uid = geteuid();
    gid_t gid = getegid();
    if (setegid(p->gid) != 0 || seteuid(p->uid) != 0)
        return fail_errno(err, "cannot become user %u", p->uid);
    bool loaded = forbid_core_dumps(err) && key_load(p->call->arena, args, key, err);
    if (seteuid(uid) != 0 || setegid(gid) != 0)
        return fail_errno(err, "cannot return from user %u", p->uid);
    return loaded && forbid_core_dumps(err);
}

/* The first file of each kind that root reaches only through a capability. */
struct needs {
    const char *to_write, *to_read;
};

static bool is_denied(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, AT_EACCESS) != 0 && errno == EACCES;
}

static bool is_another_users(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid != geteuid();
}

static bool others_may_write(const char *folder)
{
    struct stat status;
    return stat(folder, &status) != 0 || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH));
}

/* Files are made, renamed and removed there for as long as the command runs. */
static const char *folder_for(struct arena *arena, const char *output)
{
    char *path = (char *)arena_copy(arena, slice_of(output)).ptr;
    struct stat status;
    while (stat(path, &status) == 0 ? !S_ISDIR(status.st_mode) : errno == ENOENT && strcmp(path, ".") != 0)
        path = dirname(path);
    return path;
}

static void consider(struct needs *needs, struct arena *arena, const struct option_def *option,
                     const char *path)
{
    if (!path || strcmp(path, "-") == 0 || strstr(path, "://"))
        return;
    if (slice_is_one_of(slice_of(option->name), "output spool")) {
        const char *folder = folder_for(arena, path);
        if (is_denied(folder, R_OK | W_OK | X_OK))
            needs->to_write = folder;
    } else if (strcmp(option->name, "keylog") == 0) {
        /* One that is yet to be made may be for its owner's eyes alone. */
        if (is_denied(path, R_OK) || (access(path, F_OK) != 0 && others_may_write(folder_for(arena, path))))
            needs->to_read = path;
    } else if (slice_is_one_of(slice_of(option->name), "config sign openapi")) {
        const char *file = strchr(path, '=') ? strchr(path, '=') + 1 : path;
        if (is_denied(file, R_OK))
            needs->to_read = file;
    }
}

/* Call it with no capability in effect. */
static struct needs find_needs(const struct invocation *call)
{
    struct needs needs = {0};
    EACH_OPTION (group, option, call->command) {
        const void *field = option_field(call, group, option);
        if (option->type == OPTION_TEXT)
            consider(&needs, call->arena, option, *(const char *const *)field);
        if (option->type == OPTION_TEXTS)
            EACH (word, *(const word_list *)field)
                consider(&needs, call->arena, option, *word);
    }
    /* The candidate runs as the project's owner, and what it writes is measured and listed. */
    if (call->agent_command && is_another_users("."))
        needs.to_read = "the project";
    return needs;
}

static uint64_t capabilities_for_files(const struct invocation *call)
{
    if (geteuid() != 0 || !capabilities_put_in_effect(false))
        return 0;
    struct needs needs = find_needs(call);
    if (!capabilities_put_in_effect(true) || (!needs.to_write && !needs.to_read))
        return 0;
    print_styled(stderr, STYLE_PLAIN, "keeping %s, which root needs to %s %s; --user gives up everything",
                 needs.to_write ? "CAP_DAC_OVERRIDE" : "CAP_DAC_READ_SEARCH",
                 needs.to_write ? "write in" : "read", needs.to_write ? needs.to_write : needs.to_read);
    fputc('\n', stderr);
    return needs.to_write ? CAPABILITY(CAP_DAC_OVERRIDE) : CAPABILITY(CAP_DAC_READ_SEARCH);
}

bool privileges_drop(const struct privileges *p, struct error *err)
{
    if (!p->is_to_drop)
        return true;
    struct powers powers = powers_of(p, p->changes_user ? 0 : capabilities_for_files(p->call));
    if (powers_limit(&powers))
        return forbid_core_dumps(err); /* a change of user resets it */
    error_set_errno(err, "cannot give up privileges");
    return blame_machine(err, "allow the capset, prctl and setresuid system calls");
}
