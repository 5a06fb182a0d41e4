#ifndef NCRF_BASE_CLOCK_H
#define NCRF_BASE_CLOCK_H

#include <time.h>

/* Seconds on a clock that never steps back. Only differences mean anything. */
static inline double ncrf_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
