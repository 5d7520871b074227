/* Signs webhooks again with a test secret, since redaction breaks production's signature. Private to replay/.
 */
#pragma once

#include "replay/replay.h"

/* Renews each signature that `request` carries and a signer knows. `now_ns` is the time on the agent's clock.
 */
void sign_request(struct arena *arena, signer_list signers, struct message *request, int64_t now_ns);
/* Whether it carries the signature of a known sender of webhooks, or of one of `signers`. */
bool request_is_signed(signer_list signers, const struct message *request);
/* Signs a new event with every one of `signers`. */
void sign_event(struct arena *arena, signer_list signers, struct message *request, struct slice event_id,
                int64_t now_ns);
/* Those of a scheme as --sign names it: "stripe", "hmac:X-Signature". */
signer_list signers_of_scheme(struct arena *arena, signer_list signers, struct slice scheme);
/* If the case ended with the refusal of a signed turn, has its verdict say what to do about that. */
void explain_refused_signature(signer_list signers, struct agent_case *candidate);
