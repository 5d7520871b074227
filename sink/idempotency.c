#include "sink/idempotency.h"

#include "core/case/compare.h"
#include "sink/rpc.h"

bool answer_repeated_key(const struct scene *scene, struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice key = call->kind == CALL_WRITE ? idempotency_key(&scratch, call->request) : S("");
    if (key.len == 0)
        return false;
    EACH (turn, scene->candidate->turns) {
        EACH (earlier, turn->calls) {
            if (earlier->kind == CALL_WRITE && call_succeeded(earlier) &&
                slice_equal(earlier->request->target, call->request->target) &&
                slice_equal(idempotency_key(&scratch, earlier->request), key)) {
                call->answered_by = earlier->answered_by;
                call->response = message_copy(scene->arena, earlier->response);
                rpc_echo_ids(scene->arena, call->response, earlier->request, call->request);
                return true;
            }
        }
    }
    return false;
}
