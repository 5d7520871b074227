#include "cli/command.h"

int main(void)
{
    return EXIT_BAD_INPUT;
}
