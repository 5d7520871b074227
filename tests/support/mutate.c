/* Runs a fuzz target with no fuzzer: on each file of its corpus, then on seeded mutations of them. */
#include "tests/support/fuzz.h"
#include "tests/support/support.h"

#include <stdio.h>

enum { ROUNDS = 2000, MAX_EDITS = 4, MAX_SPAN = 24 };

/* The copy has no slack after it, so the sanitizer sees any read past the end. */
static void run(struct slice input)
{
    uint8_t *exact = must_alloc(input.len);
    if (input.len)
        memcpy(exact, input.ptr, input.len);
    LLVMFuzzerTestOneInput(exact, input.len);
    free(exact);
}

/* Replaces a short span with nothing, a random byte or a piece of `donor`. */
static struct slice mutate(struct arena *arena, struct slice input, struct slice donor, uint64_t *seed)
{
    size_t at = test_random(seed, input.len + 1), removed = test_random(seed, MAX_SPAN);
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, slice_head(input, at));
    switch (test_random(seed, 4)) {
    case 0:
        buffer_add_byte(&out, (char)test_random(seed, 256));
        removed = 1;
        break;
    case 1:
        donor = slice_from(donor, test_random(seed, donor.len));
        buffer_add(&out, slice_head(donor, test_random(seed, MAX_SPAN)));
        break;
    case 2:
        removed = test_random(seed, 4) ? 1 : input.len;
        break;
    default:
        break;
    }
    buffer_add(&out, slice_from(input, at + removed));
    return buffer_move(&out, arena);
}

int main(int argc, char **argv)
{
    assert(argc == 2);
    slice_list corpus = test_files(arena_printf(test_arena(), "%s/*", argv[1]).ptr);
    EACH (entry, corpus) {
        *entry = test_file(entry->ptr);
        run(*entry);
    }
    uint64_t seed = 1;
    for (size_t round = 0; round < ROUNDS && corpus.count; round++) {
        AUTO_ARENA struct arena arena = {0};
        struct slice input = corpus.items[round % corpus.count];
        for (size_t edits = 1 + test_random(&seed, MAX_EDITS); edits > 0; edits--)
            input = mutate(&arena, input, corpus.items[test_random(&seed, corpus.count)], &seed);
        run(input);
    }
    printf("%zu inputs and %d mutations\n", corpus.count, ROUNDS);
    return 0;
}
