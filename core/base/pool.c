#include "base/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/quota.h"

/* A training step is about a millisecond, and waking a sleeping core costs a tenth of that. So a
 * thread polls for this long, giving way to any other that can run, before it sleeps. */
#define POLL_SECONDS 300e-6

struct ncrf_pool {
    pthread_mutex_t lock; /* Guards all below; `events` may also be read without it. */
    pthread_cond_t changed;
    atomic_uint events;
    ncrf_task task;
    void *context;
    size_t count, started, finished;
    ncrf_error error;
    bool stopping;
    size_t workers;
    pthread_t threads[];
};

size_t ncrf_core_count(void)
{
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    return ncrf_min(count, ncrf_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}

static void announce(ncrf_pool *pool)
{
    atomic_fetch_add(&pool->events, 1);
    pthread_cond_broadcast(&pool->changed);
}

static void await_event(ncrf_pool *pool)
{
    unsigned seen = atomic_load(&pool->events);
    pthread_mutex_unlock(&pool->lock);
    double deadline = ncrf_now() + POLL_SECONDS;
    while (atomic_load(&pool->events) == seen && ncrf_now() < deadline)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(&pool->events) == seen)
        pthread_cond_wait(&pool->changed, &pool->lock);
}

static void run_tasks(ncrf_pool *pool)
{
    while (pool->started < pool->count) {
        size_t index = pool->started++;
        pthread_mutex_unlock(&pool->lock);
        ncrf_error err;
        ncrf_status status = pool->task(pool->context, index, &err);
        pthread_mutex_lock(&pool->lock);
        if (status != NCRF_OK)
            pool->error = err;
        if (++pool->finished == pool->count)
            announce(pool);
    }
}

static void *work(void *argument)
{
    ncrf_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (run_tasks(pool); !pool->stopping; run_tasks(pool))
        await_event(pool);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

ncrf_status ncrf_pool_new(size_t threads, ncrf_pool **out, ncrf_error *err)
{
    *out = NULL;
    if (threads == 0)
        threads = ncrf_core_count();
    ncrf_pool *pool = calloc(1, sizeof *pool + threads * sizeof(pthread_t));
    if (!pool)
        return ncrf_fail_memory(err);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (; pool->workers + 1 < threads; pool->workers++) {
        int cause = pthread_create(&pool->threads[pool->workers], NULL, work, pool);
        if (cause) {
            ncrf_pool_free(pool);
            errno = cause;
            return ncrf_fail_errno(err, "cannot start %zu threads", threads);
        }
    }
    *out = pool;
    return NCRF_OK;
}

void ncrf_pool_free(ncrf_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    announce(pool);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->workers; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

size_t ncrf_pool_threads(const ncrf_pool *pool)
{
    return pool->workers + 1;
}

ncrf_status ncrf_pool_run(ncrf_pool *pool, size_t count, ncrf_task task, void *context,
                          ncrf_error *err)
{
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->started = pool->finished = 0;
    pool->error.status = NCRF_OK;
    announce(pool);
    run_tasks(pool);
    while (pool->finished < count)
        await_event(pool);
    ncrf_status status = pool->error.status;
    if (status != NCRF_OK)
        *err = pool->error;
    pthread_mutex_unlock(&pool->lock);
    return status;
}
