#include "cli/folder.h"

#include "core/store/store.h"
#include "replay/scenario/scenario.h"

#include <errno.h>
#include <fts.h>

bool has_yaml_name(const char *path)
{
    return slice_ends_with_nocase(slice_of(path), S(".yaml")) ||
           slice_ends_with_nocase(slice_of(path), S(".yml"));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void add_fixtures(struct arena *arena, const char *folder, word_list *fixtures)
{
    struct error holds_none;
    AUTO_STORE_READER struct store_reader *reader = store_open(folder, &holds_none);
    for (size_t i = 0; reader && store_file(reader, i); i++)
        *list_push(arena, fixtures) = arena_copy(arena, slice_of(store_file(reader, i))).ptr;
}

static void add_yaml(struct arena *arena, FTSENT *entry, struct folder_listing *listing)
{
    if (slice_is_one_of(slice_of(entry->fts_name), "understudy.yaml understudy.yml"))
        return;
    const char *path = arena_copy(arena, slice_of(entry->fts_path)).ptr;
    enum yaml_purpose purpose = yaml_file_purpose(path);
    if (purpose == YAML_FOR_OTHER)
        *list_push(arena, &listing->others) = path;
    if (purpose == YAML_FOR_SCENARIO) {
        *list_push(arena, &listing->scenarios) = path;
        entry->fts_parent->fts_number++;
    }
}

bool folder_list(struct arena *arena, const char *folder, struct folder_listing *listing, struct error *err)
{
    char *root = arena_alloc(arena, strlen(folder) + 1);
    memcpy(root, folder, strlen(folder) + 1);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return fail_errno(err, "cannot list %s", folder);
    bool is_whole = true;
    for (FTSENT *entry; is_whole && (entry = fts_read(walk));) {
        bool is_inner = entry->fts_level > FTS_ROOTLEVEL;
        if (is_inner && (entry->fts_name[0] == '.' ||
                         slice_is_one_of(slice_of(entry->fts_name), "node_modules lost+found"))) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            errno = entry->fts_errno;
            is_whole = fail_errno(err, "cannot list %s", entry->fts_path);
        } else if (entry->fts_info == FTS_DP) {
            if (!is_inner || entry->fts_number)
                add_fixtures(arena, entry->fts_path, &listing->fixtures);
        } else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE || entry->fts_info == FTS_NS) &&
                   has_yaml_name(entry->fts_name)) {
            add_yaml(arena, entry, listing);
        }
    }
    fts_close(walk);
    return is_whole;
}
