#include "cli/audit.h"

#include "cli/signing.h"

static struct audit failed(const char *state, const char *reason)
{
    return (struct audit){.state = state, .reason = reason};
}

static const char *describe_damage(const struct store_tally *tally)
{
    if (tally->cut_tails == tally->damaged_places)
        return "it is truncated: the tail is cut off before the seal, as a crash or an unfinished copy "
               "leaves it";
    if (tally->cut_tails)
        return "its tail is cut off, and what comes before was changed as well";
    return tally->sealed_ends ? "it ends in a seal, so it was changed after it was written"
                              : "it is not as it was written";
}

static struct audit audit_chain(const struct store_tally *tally)
{
    if (tally->damaged_places)
        return failed("damaged", describe_damage(tally));
    if (tally->live_fixtures)
        return failed("unsealed", "it is still being written");
    if (tally->unchained_records || tally->unchained_frames || tally->sealed_fixtures == 0)
        return failed("unsealed", tally->frames ? "part of it has no hash chain, so a change cannot be found"
                                                : "it has no hash chain, so a change cannot be found");
    return (struct audit){.passes = true, .state = "intact and sealed"};
}

static bool is_among(struct slice key, slice_list keys)
{
    EACH (other, keys)
        if (slice_equal(key, *other))
            return true;
    return false;
}

/* Of those that are not `excepted`. */
static struct slice fingerprints(struct arena *arena, slice_list keys, slice_list excepted)
{
    AUTO_BUFFER struct buffer text = {0};
    EACH (key, keys)
        if (!is_among(*key, excepted))
            buffer_printf(&text, "%s%s", text.len ? " and " : "", key_fingerprint(arena, *key).ptr);
    return buffer_move(&text, arena);
}

struct audit audit_file(struct arena *arena, const struct store_reader *reader, slice_list trusted)
{
    const struct store_tally *tally = store_tally(reader);
    struct audit audit = audit_chain(tally);
    if (audit.passes && tally->signed_fixtures == tally->sealed_fixtures)
        audit.signer = fingerprints(arena, store_signers(reader), (slice_list){0});
    if (!audit.passes || trusted.count == 0)
        return audit;
    if (audit.signer.len == 0)
        return failed("not trusted",
                      tally->signed_fixtures ? "part of it is not signed" : "it is not signed");
    struct slice strangers = fingerprints(arena, store_signers(reader), trusted);
    if (strangers.len == 0)
        return audit;
    return failed("not trusted",
                  arena_printf(arena, "it is signed by %s, which no --key names", strangers.ptr).ptr);
}
