/* Whatever a call holds, its messages have a channel and a recipient. Input: target, type, then the body. */
#include "core/case/inbox.h"

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct slice rest = slice_at(data, size);
    struct message request = {S("POST"), S("https"), S("api.test"), slice_cut(&rest, '\n')};
    message_add_header(&c->arena, &request, S("content-type"), slice_cut(&rest, '\n'));
    request.body = rest;
    struct message plain = {.status = 200}, *receipt = inbox_receipt(&c->arena, &request, 1);
    struct turn *turn = list_push(&c->arena, &c->turns);
    *list_push(&c->arena, &turn->calls) = (struct call){&request, receipt ? receipt : &plain};
    inbox messages = inbox_of(&c->arena, c);
    EACH (message, messages)
        assert(message->channel.len &&
               message->mail.to.count + message->mail.cc.count + message->mail.bcc.count);
    return 0;
}
