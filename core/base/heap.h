#pragma once

enum { HUGE_PAGE_BYTES = 2 * 1024 * 1024 };

/*
 * For a process that holds tens of megabytes and turns them over: keeps freed memory for reuse, and asks for
 * huge pages. A page fault costs more than all that capture does with the page. Call it once, before threads.
 */
void heap_expect_growth(void);
