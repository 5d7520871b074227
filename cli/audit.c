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
    if (tally->streams)
        return tally->damaged_places ? failed("damaged", "some of its messages cannot be read")
                                     : (struct audit){.passes = true, .state = "readable"};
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

struct audit audit_file(struct arena *arena, const struct store_reader *reader, slice_list trusted)
{
    const struct store_tally *tally = store_tally(reader);
    struct slice signer = slice_at(tally->last_signer, sizeof(tally->last_signer));
    struct audit audit = audit_chain(tally);
    if (audit.passes && tally->signed_fixtures == 1 && tally->sealed_fixtures == 1)
        audit.signer = key_fingerprint(arena, signer);
    if (!audit.passes || trusted.count == 0)
        return audit;
    if (tally->signed_fixtures == 0)
        return failed("not trusted", "it is not signed");
    /* Even if each part is signed, nobody signed this choice of them. */
    if (audit.signer.len == 0)
        return failed("not trusted",
                      "it is several fixtures joined together, and a signature covers only one");
    if (is_among(signer, trusted))
        return audit;
    return failed("not trusted",
                  arena_printf(arena, "it is signed by %s, which no --key names", audit.signer.ptr).ptr);
}
