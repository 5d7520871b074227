#include "core/wire/dialect_paths.h"

#include "core/base/arena.h"

#include <pthread.h>

/* Where the parts of a reply stand, in a whole body or in one event. An id comes before its name and
 * arguments. */
static const struct part_row parts[] = {
    /* OpenAI chat and completions. */
    {"choices.*.delta.content", PART_TEXT},
    {"choices.*.delta.refusal", PART_ASIDE},
    {"choices.*.delta.reasoning", PART_ASIDE},
    {"choices.*.delta.reasoning_content", PART_ASIDE},
    {"choices.*.delta.reasoning_details.*.text", PART_ASIDE},
    {"choices.*.delta.reasoning_details.*.summary", PART_ASIDE},
    {"choices.*.delta.audio.transcript", PART_ASIDE},
    {"choices.*.delta.tool_calls.*.id", PART_TOOL_ID},
    {"choices.*.delta.tool_calls.*.function.name", PART_TOOL_NAME},
    {"choices.*.delta.tool_calls.*.function.arguments", PART_ARGUMENTS},
    {"choices.*.delta.function_call.name", PART_TOOL_NAME},
    {"choices.*.delta.function_call.arguments", PART_ARGUMENTS},
    {"choices.*.message.content", PART_TEXT},
    {"choices.*.message.tool_calls.*.id", PART_TOOL_ID},
    {"choices.*.message.tool_calls.*.function.name", PART_TOOL_NAME},
    {"choices.*.message.tool_calls.*.function.arguments", PART_ARGUMENTS},
    {"choices.*.text", PART_TEXT},
    /* OpenAI Responses. */
    {"delta", PART_TEXT, "response.output_text.delta response.text.delta"},
    {"delta", PART_ASIDE,
     "response.refusal.delta response.reasoning_text.delta response.reasoning_summary_text.delta "
     "response.audio.transcript.delta response.audio_transcript.delta response.output_audio_transcript.delta "
     "conversation.item.input_audio_transcription.delta "
     "response.code_interpreter_call_code.delta response.custom_tool_call_input.delta"},
    {"item.call_id", PART_TOOL_ID},
    {"item.name", PART_TOOL_NAME},
    {"delta", PART_ARGUMENTS, "response.function_call_arguments.delta response.mcp_call_arguments.delta"},
    {"output.*.content.*.text", PART_TEXT, "output_text"},
    {"output.*.call_id", PART_TOOL_ID},
    {"output.*.name", PART_TOOL_NAME},
    {"output.*.arguments", PART_ARGUMENTS},
    /* Anthropic. */
    {"content_block.text", PART_TEXT},
    {"content_block.id", PART_TOOL_ID},
    {"content_block.name", PART_TOOL_NAME},
    {"delta.text", PART_TEXT},
    {"delta.thinking", PART_ASIDE},
    {"delta.partial_json", PART_ARGUMENTS},
    {"content.*.text", PART_TEXT},
    {"content.*.id", PART_TOOL_ID, "tool_use"},
    {"content.*.name", PART_TOOL_NAME, "tool_use"},
    {"content.*.input", PART_ARGUMENTS, "tool_use"},
    /* Gemini. */
    {"candidates.*.content.parts.*.text", PART_TEXT},
    {"candidates.*.content.parts.*.functionCall.name", PART_NEW_TOOL_NAME},
    {"candidates.*.content.parts.*.functionCall.args", PART_ARGUMENTS},
    /* Bedrock Converse. */
    {"output.message.content.*.text", PART_TEXT},
    {"output.message.content.*.toolUse.toolUseId", PART_TOOL_ID},
    {"output.message.content.*.toolUse.name", PART_TOOL_NAME},
    {"output.message.content.*.toolUse.input", PART_ARGUMENTS},
    /* Bedrock InvokeModel: Llama, Titan and Mistral. Claude and Nova answer as above. */
    {"generation", PART_TEXT},
    {"results.*.outputText", PART_TEXT},
    {"outputs.*.text", PART_TEXT},
    /* Ollama. */
    {"message.content", PART_TEXT},
    {"message.tool_calls.*.function.name", PART_NEW_TOOL_NAME},
    {"message.tool_calls.*.function.arguments", PART_ARGUMENTS},
};

/* These count only within Bedrock's frames: elsewhere, a "text" may be anything. */
static const struct part_row bedrock_parts[] = {
    /* Converse, whose "delta.text" is as Anthropic's. */
    {"start.toolUse.toolUseId", PART_TOOL_ID},
    {"start.toolUse.name", PART_TOOL_NAME},
    {"delta.toolUse.input", PART_ARGUMENTS},
    {"delta.reasoningContent.text", PART_ASIDE},
    /* Nova. */
    {"contentBlockStart.start.toolUse.toolUseId", PART_TOOL_ID},
    {"contentBlockStart.start.toolUse.name", PART_TOOL_NAME},
    {"contentBlockDelta.delta.text", PART_TEXT},
    {"contentBlockDelta.delta.toolUse.input", PART_ARGUMENTS},
    {"contentBlockDelta.delta.reasoningContent.text", PART_ASIDE},
    /* Titan, Claude's text completions, and Cohere. */
    {"outputText", PART_TEXT},
    {"completion", PART_TEXT},
    {"text", PART_TEXT},
    {"generations.*.text", PART_TEXT},
    {"tool_call_delta.parameters", PART_ASIDE},
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct arena steps; /* lasts as long as the program */
static struct path_step root, bedrock_root;

static struct path_step *step_after(struct path_step *parent, struct slice key)
{
    struct path_step **link = &parent->first;
    for (; *link; link = &(*link)->next)
        if (!(*link)->next && slice_equal((*link)->key, key))
            return *link;
    *link = arena_new(&steps, struct path_step);
    (*link)->key = key;
    return *link;
}

static void add_paths(struct path_step *from, const struct part_row *rows, size_t count)
{
    for (const struct part_row *row = rows; row < rows + count; row++) {
        struct path_step *step = from;
        for (struct slice rest = slice_of(row->path); rest.len;)
            step = step_after(step, slice_cut(&rest, '.'));
        if (step->row_count++ == 0)
            step->rows = row;
    }
}

static void add_all_paths(void)
{
    add_paths(&root, parts, COUNT_OF(parts));
    add_paths(&bedrock_root, bedrock_parts, COUNT_OF(bedrock_parts));
}

const struct path_step *reply_paths(void)
{
    pthread_once(&once, add_all_paths);
    return root.first;
}

const struct path_step *bedrock_reply_paths(void)
{
    pthread_once(&once, add_all_paths);
    return bedrock_root.first;
}
