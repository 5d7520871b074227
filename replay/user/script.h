/* A user's script as it was read. Private to replay/user/. */
#pragma once

#include "replay/user/user.h"
#include "sink/tools/tools.h"

/* Ways to say one thing, of which the seed picks one. */
struct saying {
    slice_list choices;
    unsigned number; /* unique in its script */
};

/* A fact, or the confirmation: what is said only when asked for. */
struct fact {
    struct slice name, value;
    slice_list cues;
    struct saying saying;
};

struct change {
    size_t fact;
    struct slice value;
};

struct deed {
    struct slice name;
    struct request_pattern pattern;
};

struct rule {
    slice_list if_said, unless_said;
    LIST(struct deed) if_did;
    uint64_t after_turns, times; /* 0 if not given */
    LIST(struct change) changes;
    struct saying saying;
    size_t next_state; /* or NOT_FOUND */
    bool ends;
};

typedef LIST(struct rule) rule_list;

struct user_state {
    struct slice name;
    rule_list rules;
    bool is_required;
};

struct user_script {
    struct slice persona, goal;
    struct saying opening, fallback;
    LIST(struct fact) facts;
    struct fact confirmation;
    rule_list always;
    LIST(struct user_state) states; /* the first is where it starts */
    uint64_t patience, max_turns;
    unsigned sayings;
};

/* An index, or NOT_FOUND. */
size_t script_find_fact(const struct user_script *script, struct slice name);
/* Cuts `rest` after its next {name}, and gives what came before it. False if it has none. */
bool next_placeholder(struct slice *rest, struct slice *before, struct slice *name);

/* Text as cues are compared: its words in lower case, each between spaces. */
struct slice cue_words(struct arena *arena, struct slice text);
/* The same for a cue, which a last star leaves open. Empty if it has no word. */
struct slice cue_of(struct arena *arena, struct slice text);
bool any_cue_in(slice_list cues, struct slice words);
