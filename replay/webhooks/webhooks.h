/* The webhooks that users say an action triggers. Threads share them once they are open. */
#pragma once

#include "core/base/yaml.h"
#include "replay/replay.h"
#include "sink/tools/tools.h"

struct webhook {
    struct slice name;
    struct slice tool;               /* whose calls trigger it; or else: */
    struct request_pattern *pattern; /* the requests that do */
    struct slice path;               /* of the agent */
    header_list headers;             /* values are templates */
    const struct yaml *body;         /* a template */
    struct slice sign;               /* "SCHEME=SECRET", a scheme whose secret --sign gives, or empty */
    bool also_recorded;              /* deliver it even for an action that production made */
    signer_list signers;             /* from `sign` */
};

struct webhooks {
    LIST(struct webhook) list;
};

/* Fails if a placeholder in the text is unclosed or unknown. */
MUST_CHECK bool template_check(struct slice text, struct error *err);
/* Whether the text is one placeholder and nothing else, and so stands for a value of any type. */
bool template_is_lone(struct slice text);

/* Checks the tools that they name, and finds among `given` the signers of those that have no secret. */
MUST_CHECK bool webhooks_open(struct arena *arena, const struct world *world, signer_list given,
                              struct error *err);
