#include "cli/commands.h"
#include "core/store/stream.h"
#include "replay/sandbox/sandbox.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

/* Done first, so that no message, record or listing of processes can show them. */
static void conceal_credentials(char **words)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        char *word = *words;
        if (word[0] == '-' && word[1]) /* -oURL, -o=URL or --output=URL */
            word += word[1] == '-' ? strcspn(word, "=") : 2;
        stream_url_conceal(word + (word[0] == '='));
    }
}

int main(int argc, char **argv)
{
    sandbox_main(argc, argv);
    conceal_credentials(argv);
    /* A peer that hangs up is an error to handle where it happens. */
    signal(SIGPIPE, SIG_IGN);
    /* So is a file that reaches `ulimit -f`. */
    signal(SIGXFSZ, SIG_IGN);
    /* A umask may shut others out of what we make, but not its owner. */
    umask(umask(0) & (S_IRWXG | S_IRWXO));
    /* A line is printed in pieces, and should still reach a shared log whole. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    return (int)run_command_line(argv);
}
