/* Which of the host's files the agent sees. Every path is absolute and free of symbolic links. */
#pragma once

#include "core/base/map.h"
#include "replay/sandbox/channel.h"

struct link {
    const char *path, *target;
};

/* A path that is missing inside, or else an empty file. It need not exist yet. */
struct mask {
    const char *path;
    bool empty_file;
};

/* The sink's authority, in the forms that runtimes read. Zeroed if there is none. */
struct trust {
    struct slice bundle, keystore;
    unsigned long subject_hash;
};

struct view {
    struct arena *arena;
    const char *project, *home;
    string_list system;    /* read-only files and folders; home is left out of them */
    string_list installed; /* the same, for what the command needs; these may lie in home */
    LIST(struct link) links;
    LIST(struct mask *) masks;
    struct map masks_by_path;
    bool has_services;
    const char *node; /* the one on PATH, unless that is a version manager's shim; or NULL */
    struct trust trust;
    string_list installations;   /* whose packages have been searched for bundles of authorities */
    string_list package_bundles; /* seen with the authority in place of their content */
};

/* Fills a view that has only its arena. It lasts as long as init. */
MUST_CHECK bool view_plan(struct view *view, const struct order *order, struct error *err);
/* The outermost mask that covers `path`, or NULL. */
const struct mask *view_mask_over(const struct view *view, const char *path);
/* Lists the files that are seen empty, as far as they fit. */
void view_name_emptied(const struct view *view, char *text, size_t size);

/* Shows `path`, and the links that lead to it. Returns where they lead, or NULL if nowhere. */
const char *view_show(struct view *view, string_list *list, const char *path);
/* Shows a folder of the user's own code, without the secrets in it. */
void view_show_code(struct view *view, const char *folder);
/* Shows the command's installation, its interpreter's, and the script that it is given. */
void view_show_command(struct view *view, const struct order *order);

/* Whether `path` is `folder` or lies below it. */
bool path_is_within(const char *path, const char *folder);
const char *path_join(struct arena *arena, const char *folder, const char *name);
const char *path_parent(struct arena *arena, const char *path);
/* NULL if it does not exist. */
const char *path_real(struct arena *arena, const char *path);
