/* The page's style sheet and script, from the files in style/ and script/. */
#pragma once

#include "core/base/buffer.h"

void assets_write_style(struct buffer *out);
void assets_write_script(struct buffer *out);
