#include "cli/scenario_set.h"

#include "cli/folder.h"
#include "cli/terminal.h"
#include "core/base/map.h"
#include "replay/scenario/scenario.h"

#include <stdlib.h>
#include <sys/stat.h>

struct gathering {
    struct scenario_set *set;
    struct arena *arena;
    const struct scenario_use *use;
    struct map by_id; /* each scenario's path */
    struct map taken; /* the real paths of scenarios and of the files that they name */
};

static struct slice real_path(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    struct slice copy = arena_copy(arena, slice_of(real ? real : path));
    free(real);
    return copy;
}

static void take_file(struct gathering *g, const char *path)
{
    map_put(&g->taken, real_path(g->arena, path), g);
    *list_push(g->arena, &g->set->files) = path;
}

static bool is_taken(const struct gathering *g, const char *path)
{
    return map_get(&g->taken, real_path(g->arena, path));
}

static bool add_scenario(struct gathering *g, const char *path, struct error *err)
{
    if (is_taken(g, path))
        return true;
    struct scenario_files files = {.arena = g->arena};
    struct agent_case *c = scenario_load(path, g->use->world, &files, err);
    if (!c)
        return false;
    struct slice id = arena_copy(g->arena, c->id);
    *list_push(g->arena, &g->set->list) = (struct listed_scenario){path, id, c};
    take_file(g, path);
    if (files.base)
        take_file(g, files.base);
    EACH (answer, files.answers)
        take_file(g, *answer);
    if (!c->redacted && g->use->refuses_raw) {
        error_set(err, "%s, the base of %s, is not redacted, so the agent would see real personal data",
                  files.base, path);
        return fail_hint(err, "run `understudy redact` on it, or pass --allow-raw if it holds none");
    }
    const char **other = map_get(&g->by_id, id);
    if (other) {
        error_set(err, "%s and %s both have the id '%.*s'", *other, path, FMT(id));
        return fail_hint(err, "rename one of the files, or give it an 'id:' of its own");
    }
    other = arena_new(g->arena, const char *);
    *other = path;
    map_put(&g->by_id, id, (void *)other);
    return true;
}

static bool is_folder(const char *path)
{
    struct stat info;
    return strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool gather(struct gathering *g, word_list paths, struct error *err)
{
    struct folder_listing *listings = arena_array(g->arena, struct folder_listing, paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = *list_push(g->arena, &g->set->files) = paths.items[i];
        if (is_folder(path) && !folder_list(g->arena, path, &listings[i], err))
            return false;
        if (!is_folder(path) && has_yaml_name(path))
            *list_push(g->arena, &listings[i].scenarios) = path;
        EACH (scenario, listings[i].scenarios)
            if (!add_scenario(g, *scenario, err))
                return false;
    }
    /* Only now is it known which files are some scenario's own. */
    for (size_t i = 0; i < paths.count; i++) {
        if (listings[i].scenarios.count == 0)
            *list_push(g->arena, &g->set->fixtures) = paths.items[i];
        EACH (fixture, listings[i].fixtures)
            if (listings[i].scenarios.count && !is_taken(g, *fixture))
                *list_push(g->arena, &g->set->fixtures) = *fixture;
        EACH (other, listings[i].others) {
            if (listings[i].scenarios.count && !is_taken(g, *other) && yaml_file_resembles_scenario(*other) &&
                !add_scenario(g, *other, err))
                return false;
            if (g->use->tells_of_others && !is_taken(g, *other)) {
                print_styled(stderr, STYLE_WARNING, "%s is not played: it has no 'turns', 'user' or 'base'",
                             *other);
                fputc('\n', stderr);
            }
        }
    }
    return true;
}

bool scenario_set_load(struct scenario_set *set, struct arena *arena, word_list paths,
                       const struct scenario_use *use, struct error *err)
{
    *set = (struct scenario_set){0};
    struct gathering g = {set, arena, use};
    bool is_sound = gather(&g, paths, err);
    map_free(&g.by_id);
    map_free(&g.taken);
    return is_sound;
}

void scenario_set_free(struct scenario_set *set)
{
    EACH (listed, set->list)
        case_free(listed->c);
}
