#include "cli/pick_folder.h"

#include "cli/fingerprint.h"
#include "cli/pick_actions.h"
#include "core/base/settings.h"
#include "core/store/store.h"
#include "sink/tools/tools.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MAX_FOLDER_DEPTH = 8 };

struct slice sequence_of(struct arena *arena, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer names = {0};
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (turn->request && call_is_pickable(call))
                json_write_string(&names, action_name(&scratch, call));
    return digest_of_bytes(arena, buffer_slice(&names));
}

void folder_find_sequences(struct arena *arena, const char *folder, const struct world *world,
                           struct map *sequences)
{
    struct error none_yet;
    AUTO_STORE_READER struct store_reader *reader = store_open(folder, &none_yet);
    for (struct agent_case *c; reader && (c = store_next(reader)); case_free(c)) {
        tools_label_case(world, c);
        map_put(sequences, sequence_of(arena, c), sequences);
    }
}

static void note_scenario(struct arena *arena, struct slice path, struct map *paths)
{
    struct slice name = path_last_part(path.ptr), stem = slice_head(name, slice_find_last_byte(name, '.'));
    if (!slice_is_one_of(slice_from(name, stem.len), ".yaml .yml"))
        return;
    AUTO_ARENA struct arena scratch = {0};
    struct error told_later;
    const struct yaml *root =
        yaml_parse(&scratch, path.ptr, file_head(&scratch, path.ptr, YAML_MAX_BYTES + 1), &told_later);
    struct slice id = yaml_text(settings_get(root, "id"));
    struct slice *kept = arena_new(arena, struct slice);
    *kept = path;
    map_put(paths, id.len ? arena_copy(arena, id) : stem, kept);
}

static void find_scenarios(struct arena *arena, const char *folder, unsigned depth, struct map *paths)
{
    struct dirent **entries;
    int count = depth < MAX_FOLDER_DEPTH ? scandir(folder, &entries, NULL, alphasort) : -1;
    if (count < 0)
        return;
    for (int i = 0; i < count; i++) {
        struct slice path = arena_printf(arena, "%s/%s", folder, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.') {
            note_scenario(arena, path, paths);
            find_scenarios(arena, path.ptr, depth + 1, paths);
        }
        free(entries[i]);
    }
    free(entries);
}

void folder_find_scenarios(struct arena *arena, const char *folder, struct map *paths)
{
    find_scenarios(arena, folder, 0, paths);
}

const char *draft_path(struct arena *arena, const char *folder, const struct draft *draft, const char *ending)
{
    if (draft->updates && strcmp(ending, ".yaml") == 0)
        return draft->updates;
    struct slice updated = slice_of(draft->updates);
    struct slice place =
        draft->updates ? slice_head(updated, slice_find_last_byte(updated, '/')) : slice_of(folder);
    return arena_printf(arena, "%.*s/%.*s%s", FMT(place), FMT(draft->name), ending).ptr;
}

static bool may_write(const char *path, bool force, const char *source, struct error *err)
{
    struct stat there, input;
    if (lstat(path, &there) != 0)
        return true;
    if (stat(source, &input) == 0 && input.st_dev == there.st_dev && input.st_ino == there.st_ino) {
        error_set(err, "%s is the input, which is never replaced", path);
        return fail_hint(err, "choose another --name, or another folder");
    }
    if (force)
        return true;
    error_set(err, "%s is already there", path);
    return fail_hint(err, "choose another --name, or replace it with --force");
}

static bool make_folder(struct arena *arena, struct slice folder, struct error *err)
{
    for (size_t end = 1; end <= folder.len; end++)
        if ((end == folder.len || folder.ptr[end] == '/') &&
            mkdir(arena_copy(arena, slice_head(folder, end)).ptr, 0777) != 0 && errno != EEXIST)
            return fail_errno(err, "cannot make the folder %.*s", FMT(folder));
    return true;
}

/* The file appears whole or not at all. */
static bool write_file(struct arena *arena, const char *path, struct slice text, struct error *err)
{
    const char *temporary = arena_printf(arena, "%s.%d.tmp", path, (int)getpid()).ptr;
    FILE *file = fopen(temporary, "wxe");
    if (!file)
        return fail_errno(err, "cannot write %s", path);
    bool written = fwrite(text.ptr, 1, text.len, file) == text.len;
    if (fclose(file) == 0 && written && rename(temporary, path) == 0)
        return true;
    error_set_errno(err, "cannot write %s", path);
    unlink(temporary);
    return false;
}

bool folder_save(const char *folder, draft_list drafts, bool force, const char *source, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH (draft, drafts) {
        bool may_replace = force || draft->updates;
        if (!may_write(draft_path(&scratch, folder, draft, ".yaml"), may_replace, source, err) ||
            (draft->base.len &&
             !may_write(draft_path(&scratch, folder, draft, ".jsonl"), may_replace, source, err)))
            return false;
    }
    if (!make_folder(&scratch, slice_of(folder), err))
        return false;
    EACH (draft, drafts)
        if ((draft->base.len &&
             !write_file(&scratch, draft_path(&scratch, folder, draft, ".jsonl"), draft->base, err)) ||
            !write_file(&scratch, draft_path(&scratch, folder, draft, ".yaml"), draft->yaml, err))
            return false;
    return true;
}
