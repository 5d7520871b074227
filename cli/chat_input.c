#include "cli/chat_input.h"

#include <errno.h>
#include <poll.h>

enum { READ_BYTES = 4096 };

static bool read_more(struct chat_input *input)
{
    if (input->has_ended || poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) != 1)
        return false;
    ssize_t got = read(STDIN_FILENO, buffer_reserve(&input->pending, READ_BYTES), READ_BYTES);
    input->has_ended = got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN);
    input->pending.len += got > 0 ? (size_t)got : 0;
    return got > 0;
}

enum typed chat_input_next(struct chat_input *input, struct slice *line)
{
    if (input->taken)
        buffer_drop_front(&input->pending, input->taken);
    size_t end;
    while ((end = slice_find_byte(buffer_slice(&input->pending), '\n')) == NOT_FOUND &&
           input->pending.len <= MAX_CHAT_LINE_BYTES && read_more(input))
        continue;
    struct slice text = slice_head(buffer_slice(&input->pending), end);
    bool is_long = text.len > MAX_CHAT_LINE_BYTES, was_skipping = input->is_skipping;
    input->taken = end != NOT_FOUND ? end + 1 : is_long || input->has_ended ? text.len : 0;
    if (!input->taken)
        return input->has_ended ? TYPED_END : TYPED_NOTHING;
    input->is_skipping = is_long && end == NOT_FOUND;
    *line = slice_trim(slice_without_bom(text));
    return was_skipping ? TYPED_NOTHING : is_long ? TYPED_TOO_MUCH : TYPED_LINE;
}
