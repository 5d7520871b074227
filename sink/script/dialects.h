/* Writes a model's reply as each provider would. Private to sink/script/. */
#pragma once

#include "core/wire/dialect.h"

struct utterance {
    struct arena *arena; /* for scraps */
    const struct model_reply *reply;
    size_t serial;      /* among the case's replies, from 1; its ids follow from this */
    struct slice model; /* a JSON string */
    size_t input_tokens, output_tokens;
    bool streams;
};

typedef void write_dialect(struct buffer *out, const struct utterance *u);

write_dialect write_openai_chat, write_openai_responses, write_anthropic, write_gemini;
