/* Finds what a command needs beyond the system and the project: nvm, pyenv, uv, a virtualenv, its script. */
#include "core/base/file.h"
#include "replay/sandbox/services.h"
#include "replay/sandbox/trust.h"

#include <fcntl.h>
#include <limits.h>

enum { MAX_HOPS = 16 };

/* Of the folder above a "bin", only these are shown: ~/.cargo, for one, also holds credentials. */
static const char *const installation_parts[] = {
    "bin",      "lib",     "lib64",   "libexec", "include", "share",      "ssl",      "pyvenv.cfg",
    "versions", "version", "plugins", "shims",   "pyenv.d", "conda-meta", "installs", "rbenv.d",
};

/* What `npm start`, `uv run` or a shell script is likely to run next. */
static const char *const usual_interpreters[] = {"node", "python3", "python", ".venv/bin/python"};

static const char *variable(const struct order *order, struct slice name_and_equals)
{
    EACH (entry, order->env)
        if (slice_starts_with(slice_of(*entry), name_and_equals))
            return *entry + name_and_equals.len;
    return "";
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *find_program(struct view *view, const char *search_path, const char *name)
{
    if (strchr(name, '/'))
        return is_regular_file(name) ? path_join(view->arena, view->project, name) : NULL;
    for (struct slice rest = slice_of(search_path); rest.len;) {
        const char *folder = arena_copy(view->arena, slice_cut(&rest, ':')).ptr;
        const char *path = path_join(view->arena, path_join(view->arena, view->project, folder), name);
        if (is_regular_file(path) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static void show_in(struct view *view, const char *folder, const char *name)
{
    view_show(view, &view->installed, path_join(view->arena, folder, name));
}

/* Whether a folder holds much besides one program: home, /tmp, /srv, or the project's neighbours. */
static bool is_too_wide(const struct view *view, const char *folder)
{
    return strrchr(folder, '/') == folder || strcmp(folder, "/var/tmp") == 0 ||
           path_is_within(view->home, folder) || path_is_within(view->project, folder);
}

static void show_installation(struct view *view, const char *program)
{
    const char *bin = path_parent(view->arena, program);
    if (!slice_is_one_of(slice_of(name_of(bin)), "bin sbin shims libexec"))
        return;
    view_show(view, &view->installed, bin);
    const char *prefix = path_real(view->arena, path_parent(view->arena, bin));
    if (prefix)
        trust_find_in_installation(view, prefix);
    if (!prefix || is_too_wide(view, prefix))
        return;
    if (strcmp(name_of(prefix), ".local") == 0) { /* the rest of its share/ is the user's data */
        show_in(view, prefix, "lib");
        show_in(view, prefix, "share/uv/python");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(installation_parts); i++)
        show_in(view, prefix, installation_parts[i]);
}

/* Node looks for packages in every folder above a script. */
static void show_node_modules(struct view *view, const char *folder)
{
    for (; folder[1]; folder = path_parent(view->arena, folder)) {
        const char *real = path_real(view->arena, path_join(view->arena, folder, "node_modules"));
        if (real && strcmp(name_of(real), "node_modules") == 0)
            show_in(view, folder, "node_modules");
    }
}

static bool is_script(const char *path)
{
    const char *dot = strrchr(name_of(path), '.');
    return dot && slice_is_one_of(slice_of(dot + 1), "py js mjs cjs ts mts sh rb php pl jar") &&
           is_regular_file(path);
}

static void show_script(struct view *view, const char *path)
{
    const char *real = path_real(view->arena, path);
    if (!real)
        return;
    const char *folder = path_parent(view->arena, real);
    if (!is_too_wide(view, folder))
        view_show_code(view, folder);
    view_show(view, &view->installed, path);
    show_node_modules(view, folder);
}

/* The program that a "#!" line names, looking through env(1); or NULL. */
static const char *interpreter_of(struct view *view, const char *program)
{
    char start[256];
    AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? 0 : read(fd, start, sizeof(start));
    struct slice text = slice_at(start, len > 0 ? (size_t)len : 0);
    if (!slice_skip(&text, S("#!")))
        return NULL;
    for (struct slice line = slice_cut_line(&text); line.len;) {
        struct slice word = slice_cut(&line, ' ');
        if (word.len && word.ptr[0] != '-' && !slice_ends_with(word, S("/env")))
            return arena_copy(view->arena, word).ptr;
    }
    return NULL;
}

/* Each link on the way may lie in an installation of its own: a virtualenv's python leads to pyenv's. */
static void show_program(struct view *view, const char *search_path, const char *name)
{
    const char *program = find_program(view, search_path, name);
    for (int hop = 0; program && hop < MAX_HOPS; hop++) {
        show_installation(view, program);
        char target[PATH_MAX] = "";
        if (readlink(program, target, sizeof(target) - 1) > 0) {
            view_show(view, &view->installed, program);
            program = path_join(view->arena, path_parent(view->arena, program),
                                arena_copy(view->arena, slice_of(target)).ptr);
            continue;
        }
        view_show(view, &view->installed, program);
        const char *interpreter = interpreter_of(view, program);
        program = interpreter ? find_program(view, search_path, interpreter) : NULL;
    }
}

static void show_library_path(struct view *view, const char *folders)
{
    for (struct slice rest = slice_of(folders); rest.len;) {
        const char *folder = arena_copy(view->arena, slice_cut(&rest, ':')).ptr;
        const char *real = path_real(view->arena, folder);
        if (real && !is_too_wide(view, real))
            view_show_code(view, folder);
    }
}

static void show_command(struct view *view, const char *search_path, char *const *command)
{
    /* Only the first script: a file that is merely an argument stays out of reach. */
    for (char *const *word = command; *word; word++) {
        if (is_script(*word)) {
            show_script(view, *word);
            break;
        }
    }
    if (command[0])
        show_program(view, search_path, command[0]);
}

/* A shim may look for the next node on PATH, and would then call a wrapper of itself for ever. */
static const char *find_node(struct view *view, const char *search_path)
{
    const char *found = find_program(view, search_path, "node");
    const char *real = found ? path_real(view->arena, found) : NULL;
    return real && slice_starts_with(slice_of(name_of(real)), S("node")) && !interpreter_of(view, real)
               ? found
               : NULL;
}

void view_show_command(struct view *view, const struct order *order)
{
    const char *search_path = variable(order, S("PATH="));
    show_command(view, search_path, (char *const *)order->command.items);
    service_list services = services_from_words(view->arena, order->services).list;
    view->has_services = services.count > 0;
    EACH (service, services) {
        show_command(view, search_path, service->command);
        if (service->ready)
            show_command(view, search_path, service->ready);
    }
    for (size_t i = 0; i < COUNT_OF(usual_interpreters); i++)
        show_program(view, search_path, usual_interpreters[i]);
    view->node = find_node(view, search_path);
    show_node_modules(view, view->project);
    show_library_path(view, variable(order, S("PYTHONPATH=")));
    show_library_path(view, variable(order, S("NODE_PATH=")));
}
