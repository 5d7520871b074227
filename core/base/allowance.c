#include "core/base/allowance.h"

#include <pthread.h>

_Thread_local struct allowance allowance = {SIZE_MAX, SIZE_MAX};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

bool allowance_stretch(size_t bytes)
{
    if (allowance.before_stretch)
        TAKE(allowance.before_stretch)(allowance.user);
    if (bytes > allowance.bytes) {
        allowance.exceeded = true;
        return false;
    }
    if (!allowance.has_turn)
        pthread_mutex_lock(&turn);
    allowance.has_turn = true;
    allowance.own_bytes = allowance.bytes;
    return true;
}

void allowance_give_up_turn(void)
{
    allowance.has_turn = false;
    pthread_mutex_unlock(&turn);
}

void allowance_resume(struct allowance interrupted)
{
    allowance_set(SIZE_MAX, SIZE_MAX);
    if (interrupted.has_turn)
        pthread_mutex_lock(&turn);
    allowance = interrupted;
}
