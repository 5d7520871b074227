/* A race on purpose. `./dev races` trusts the sanitizer's silence only after it has reported this one. */
#include <pthread.h>
#include <stdatomic.h>

static volatile int unguarded;
static atomic_bool written;

static void *write_first(void *user)
{
    unguarded = 1;
    atomic_store_explicit(&written, 1, memory_order_relaxed); /* relaxed, so it orders nothing */
    return user;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_first, NULL) != 0)
        return 1;
    while (!atomic_load_explicit(&written, memory_order_relaxed))
        continue;
    unguarded = 2;
    return pthread_join(thread, NULL);
}
