/* Any bytes, as every kind of body: each value of a message is found in that message, and in no empty one. */
#include "capture/cases/transcript.h"
#include "tests/support/fuzz.h"

/* Below the limits past which a set stops growing. */
enum { MAX_INPUT_BYTES = 4096 };

static void check(struct arena *arena, const struct message *m)
{
    value_list values = {0};
    values_of_message(arena, &values, m);
    struct word_set words = {0};
    word_set_add(arena, &words, values);
    phrase_list phrases = phrases_of(arena, values);
    EACH (phrase, phrases) {
        assert(phrase_find(phrase, &words) >= AS_A_VALUE);
        assert(phrase_find(phrase, &(struct word_set){0}) == ABSENT);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {"application/json", "text/event-stream", "application/x-ndjson",
                                        "application/x-www-form-urlencoded"};
    AUTO_ARENA struct arena arena = {0};
    struct slice input = slice_head(slice_at(data, size), MAX_INPUT_BYTES);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct message m = {.body = input};
        message_add_header(&arena, &m, S("content-type"), slice_of(types[i]));
        check(&arena, &m);
    }
    check(&arena, &(struct message){.target = input});

    struct transcript transcript = transcript_read(&arena, json_parse(&arena, input, NULL));
    assert(!transcript.reply || (transcript.news && transcript.news != transcript.reply));
    assert(!transcript.first_reply || transcript.reply);
    return 0;
}
