#include "capture/tally.h"

#define TALLY_ROW(name, meaning, fix) {#name, meaning, fix, 0},

void tally_init(struct tally *tally)
{
    *tally = (struct tally){{TALLIES(TALLY_ROW)}};
}
