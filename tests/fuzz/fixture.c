/* Any file is read to its end. If it passes as sealed, its seal and index agree with its cases. */
#include "tests/support/fuzz.h"

#include "cli/case_text.h"
#include "core/store/io.h"
#include "core/store/store.h"

#include <sys/mman.h>

static void check_shown_safely(const struct agent_case *c, bool full)
{
    AUTO_FREE char *text = NULL;
    size_t len;
    FILE *to = open_memstream(&text, &len);
    print_case(to, c, full);
    fclose(to);
    for (size_t i = 0; i < len; i++)
        assert((uint8_t)text[i] >= ' ' || text[i] == '\n');
}

static bool can_select(const char *path, struct slice id)
{
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open(path, &err);
    return store_select(r, id, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("fixture", MFD_CLOEXEC);
    bool written = write_all(fd, slice_at(data, size));
    assert(written);
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open(path, &err);
    if (!r)
        return 0;
    bool all_found = true;
    for (struct agent_case *c; (c = store_next(r)); case_free(c)) {
        check_shown_safely(c, size % 2);
        if (store_tally(r)->cases <= 2)
            all_found &= can_select(path, c->id);
    }
    if (store_intact(r, &err)) {
        assert(all_found);
        assert(store_case_count(r) == 0 || store_case_count(r) == store_tally(r)->cases);
    }
    return 0;
}
