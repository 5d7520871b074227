#include "capture/budget.h"

enum {
    MIB = 1024 * 1024,
    PROGRAM_BYTES = 20 * MIB,           /* code, word lists, stacks and tables of a fixed size */
    WRITER_BYTES = 60 * MIB,            /* a frame's text, and the same compressed */
    MAX_CONVERSATION_BYTES = 128 * MIB, /* well within what a fixture takes as one case */
    MAX_RING_BYTES = 128 * MIB,
};

struct budget budget_of(uint64_t max_bytes, bool is_live, size_t threads)
{
    struct budget b = {.process_bytes = max_size(max_bytes, MIN_BUDGET_BYTES)};
    size_t rest = b.process_bytes - PROGRAM_BYTES - WRITER_BYTES;
    b.ring_bytes = is_live ? min_size(min_size(b.process_bytes / 8, rest / 6), MAX_RING_BYTES) : 0;
    b.work_bytes = rest / 3;
    /* An eighth is left for malloc's overhead, spare blocks and the small work of other threads. */
    b.pool_bytes = (rest - b.work_bytes - b.ring_bytes) / 8 * 7;
    b.thread_work_bytes = rest / 32 / threads;

    b.cases_bytes = min_size(b.pool_bytes, max_bytes);
    b.arriving_bytes = b.pool_bytes / 2;
    b.secrets_bytes = b.pool_bytes / 4;
    b.fragments_bytes = b.pool_bytes / 16;
    b.waiting_bytes = b.pool_bytes / 8;
    b.conversation_bytes = min_size(b.work_bytes / 2, MAX_CONVERSATION_BYTES);
    b.stores_early = !is_live && b.cases_bytes == b.pool_bytes;
    return b;
}
