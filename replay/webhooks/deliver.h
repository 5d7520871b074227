/* Sends the agent the webhooks that its actions have triggered. Private to replay/. */
#pragma once

#include "replay/play.h"

/* Each returns false if the agent broke down. */

/* Those that are due now, one after another. */
bool deliver_due(struct play *play);
/* Those too that follow from what the agent does about them, until it is quiet. */
bool deliver_all(struct play *play);
/* Sends the last turn once more, if it is a webhook and a fault asks for that. */
bool deliver_turn_again(struct play *play);
