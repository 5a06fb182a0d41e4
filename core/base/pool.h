/* Threads that run numbered tasks. */
#ifndef NCRF_BASE_POOL_H
#define NCRF_BASE_POOL_H

#include "base/error.h"

typedef struct ncrf_pool ncrf_pool; /* One thread at a time may use it. */
typedef ncrf_status (*ncrf_task)(void *context, size_t index, ncrf_error *err);

/* The cores that this process may run on, or fewer if its cgroup's CPU quota allows fewer. */
size_t ncrf_core_count(void);

/* `threads` counts the caller; 0 means one for each core. */
ncrf_status ncrf_pool_new(size_t threads, ncrf_pool **out, ncrf_error *err);
void ncrf_pool_free(ncrf_pool *pool); /* Accepts NULL. */
size_t ncrf_pool_threads(const ncrf_pool *pool);

/* Runs task(context, 0) to task(context, count - 1), in any order and on any thread, and waits for
 * all of them. If some fail, gives the error of one. */
ncrf_status ncrf_pool_run(ncrf_pool *pool, size_t count, ncrf_task task, void *context,
                          ncrf_error *err);

/* Where part `index` starts when `total` items are cut into `parts` nearly equal runs. */
static inline size_t ncrf_part_start(size_t total, size_t parts, size_t index)
{
    return total * index / parts;
}

#endif
