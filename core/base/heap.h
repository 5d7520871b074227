#pragma once

#include <stddef.h>

enum { HUGE_PAGE_BYTES = 2 * 1024 * 1024 };

/*
 * For a process that holds tens of megabytes and turns them over: keeps freed memory for reuse, and asks for
 * huge pages. A page fault costs more than all that capture does with the page. Call it once, before threads.
 */
void heap_expect_growth(void);
/* Has the kernel clear the pages that this much will take, so that the thread which allocates need not wait.
 */
void heap_prepare(size_t bytes);

/* From now on, freed memory goes back to the system as the process nears this size. Likewise before threads.
 */
void heap_stay_under(size_t resident_bytes);
/* For the allocators, before they take this much. */
void heap_note_taking(size_t bytes);
