/* SIGINT and SIGTERM; and SIGHUP, unless it reloads or `nohup` has it ignored. */
#pragma once

/*
 * From here on they are counted. `on_interrupt`, unless NULL, is called in the handler, and then a blocking
 * call returns with EINTR. The third ends the process, in case the first two got no answer.
 */
void interrupts_catch(void (*on_interrupt)(void));
int interrupts_seen(void);
