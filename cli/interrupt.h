/* SIGINT and SIGTERM, for commands that poll for them. */
#pragma once

/* From here on they are counted. The third ends the process, in case the first two got no answer. */
void interrupts_catch(void);
int interrupts_seen(void);
