#include "daemon/batch/batcher.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "daemon/batch/pieces.h"

enum {
    /* A larger job is bulky: its parse, or one of its sentences, can hold a worker for long. */
    BULKY_SIZE = 256 * 1024,
    INLINE_SIZE = 32 * 1024,     /* A small body may ask for as much work as a larger one. */
    OVERDRAFT = 64 * 1024 * 1024 /* For ncrf_batcher_hold. */
};

typedef struct {
    ncrf_batcher *batcher;
    pthread_t thread;
    ncrf_work *work;
    ncrf_pieces pieces;
} worker;

struct ncrf_batcher {
    const ncrf_daemon_options *options;
    ncrf_metrics *metrics; /* Its queued_requests and work_memory change under the lock. */
    pthread_key_t callers_work;
    worker *workers; /* One more than may run bulky jobs, so that small ones always find one. */
    size_t worker_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, ncrf_job) queue;
    size_t bulky_steps;    /* Running now. */
    size_t stalled_memory; /* What the jobs that wait for more memory hold. */
    size_t overdrawn;      /* What ncrf_batcher_hold has let past max_work_memory. */
    bool closed;
};

static bool is_bulky(const ncrf_job *job)
{
    return job->size > BULKY_SIZE;
}

static void prepare(ncrf_job *job)
{
    if (!job->prepare(job))
        job->stage = NCRF_JOB_DONE;
    else
        job->stage = job->batch.sentences ? NCRF_JOB_TAG : NCRF_JOB_FINISH;
}

static void finish(ncrf_job *job)
{
    job->finish(job);
    job->stage = NCRF_JOB_DONE;
}

/* From here to `serve`, functions are entered and left with the lock held. */

static void charge(ncrf_batcher *batcher, ncrf_job *job, size_t memory)
{
    batcher->metrics->work_memory = batcher->metrics->work_memory - job->charged + memory;
    job->charged = memory;
}

static bool fits(const ncrf_batcher *batcher, const ncrf_job *job)
{
    const size_t others = batcher->metrics->work_memory - job->charged;
    return others + job->memory <= batcher->options->max_work_memory;
}

/* Only its options show how much a request needs, so a prepared job may have to wait for more. */
static void charge_prepared(ncrf_batcher *batcher, ncrf_job *job)
{
    job->stalled = job->memory > job->charged && !fits(batcher, job);
    charge(batcher, job, job->stalled ? job->held : job->memory);
    if (job->stalled)
        batcher->stalled_memory += job->charged;
}

static bool can_run(const ncrf_batcher *batcher, const ncrf_job *job)
{
    if (is_bulky(job) && batcher->bulky_steps >= batcher->options->threads)
        return false;
    if (batcher->closed || (job->stage != NCRF_JOB_PREPARE && !job->stalled))
        return true;
    const size_t held = batcher->metrics->work_memory;
    /* When only stalled jobs hold memory, one must go on whether it fits or not. So that it seldom
     * comes to that, no more are prepared once they hold much. */
    if (job->stalled)
        return fits(batcher, job) || held == batcher->stalled_memory;
    return held == 0 ||
           (fits(batcher, job) && batcher->stalled_memory <= batcher->options->max_work_memory / 4);
}

/* Bulky jobs start in order, or a stream of lesser ones would keep the memory from a greater one.
 * One that needs more than there is waits for an idle moment, and holds no other back. */
static ncrf_job *first_runnable(const ncrf_batcher *batcher)
{
    bool one_waits = false;
    for (ncrf_job *job = TAILQ_FIRST(&batcher->queue); job; job = TAILQ_NEXT(job, link)) {
        const bool in_line = job->stage == NCRF_JOB_PREPARE && is_bulky(job);
        if (!(in_line && one_waits) && can_run(batcher, job))
            return job;
        one_waits |= in_line && job->memory <= batcher->options->max_work_memory;
    }
    return NULL;
}

static void enqueue(ncrf_batcher *batcher, ncrf_job *job)
{
    TAILQ_INSERT_TAIL(&batcher->queue, job, link);
}

/* Each worker that starts on a step wakes the next, for as long as there is work to share. */
static void unlock_for_step(ncrf_batcher *batcher)
{
    if (first_runnable(batcher))
        pthread_cond_signal(&batcher->changed);
    pthread_mutex_unlock(&batcher->lock);
}

static void run_hook(ncrf_batcher *batcher, ncrf_job *job)
{
    if (job->stage == NCRF_JOB_PREPARE && batcher->closed) {
        ncrf_error_set(&job->err, NCRF_ERR_CANCELLED, "the server is shutting down");
        job->stage = NCRF_JOB_FINISH;
    }
    charge(batcher, job, job->memory);
    unlock_for_step(batcher);
    if (job->stage == NCRF_JOB_PREPARE)
        prepare(job);
    else
        finish(job);
    pthread_mutex_lock(&batcher->lock);
    if (job->stage != NCRF_JOB_DONE) {
        charge_prepared(batcher, job);
        enqueue(batcher, job);
        return;
    }
    charge(batcher, job, job->memory);
    batcher->metrics->queued_requests--;
    pthread_mutex_unlock(&batcher->lock);
    job->done(job);
    pthread_mutex_lock(&batcher->lock);
}

static void take_batch(ncrf_batcher *batcher, ncrf_pieces *pieces, ncrf_job *first)
{
    ncrf_pieces_start(pieces, first);
    if (first->next_sentence < first->batch.sentences) {
        enqueue(batcher, first);
        return;
    }
    for (ncrf_job *job = TAILQ_FIRST(&batcher->queue), *next = NULL; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->stage == NCRF_JOB_TAG && !job->stalled && ncrf_pieces_join(pieces, job))
            TAILQ_REMOVE(&batcher->queue, job, link);
    }
}

static void run_batch(worker *self, ncrf_job *first)
{
    ncrf_batcher *batcher = self->batcher;
    take_batch(batcher, &self->pieces, first);
    unlock_for_step(batcher);
    ncrf_error err = {0};
    ncrf_status status = ncrf_pieces_tag(&self->pieces, self->work, &err);
    batcher->metrics->batches++;
    batcher->metrics->batched_tokens += self->pieces.tokens;
    pthread_mutex_lock(&batcher->lock);

    for (size_t i = 0; i < self->pieces.count; i++) {
        ncrf_job *job = self->pieces.items[i].job;
        if (status != NCRF_OK)
            job->err = err;
        if (--job->pieces_out == 0 && job->next_sentence == job->batch.sentences) {
            job->stage = NCRF_JOB_FINISH;
            enqueue(batcher, job);
        }
    }
}

static void run_step(worker *self, ncrf_job *job)
{
    ncrf_batcher *batcher = self->batcher;
    bool bulky = is_bulky(job);
    TAILQ_REMOVE(&batcher->queue, job, link);
    batcher->bulky_steps += bulky;
    if (job->stalled) {
        job->stalled = false;
        batcher->stalled_memory -= job->charged;
        charge(batcher, job, job->memory);
    }
    if (job->stage == NCRF_JOB_TAG)
        run_batch(self, job);
    else
        run_hook(batcher, job);
    batcher->bulky_steps -= bulky;
}

/* Once no job can run: sends the first that has waited too long on to its finish, and gives it. */
static ncrf_job *cancel_overdue(const ncrf_batcher *batcher)
{
    const double now = ncrf_now();
    ncrf_job *job = TAILQ_FIRST(&batcher->queue);
    while (job && !(now > job->deadline && (job->stage == NCRF_JOB_PREPARE || job->stalled)))
        job = TAILQ_NEXT(job, link);
    if (job) {
        ncrf_error_set(&job->err, NCRF_ERR_CANCELLED,
                       "the server is busy: the request waited for queue_timeout, %g seconds",
                       batcher->options->queue_timeout);
        job->stage = NCRF_JOB_FINISH;
        job->memory = job->charged;
    }
    return job;
}

/* Nothing signals that a job is overdue, so a worker looks each second. */
static void await_change(ncrf_batcher *batcher)
{
    struct timespec until = {0};
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec++;
    pthread_cond_clockwait(&batcher->changed, &batcher->lock, CLOCK_MONOTONIC, &until);
}

static void *serve(void *context)
{
    worker *self = context;
    ncrf_batcher *batcher = self->batcher;
    pthread_mutex_lock(&batcher->lock);
    while (!batcher->closed || batcher->metrics->queued_requests > 0) {
        ncrf_job *job = first_runnable(batcher);
        if (!job)
            job = cancel_overdue(batcher);
        if (job)
            run_step(self, job);
        else
            await_change(batcher);
    }
    pthread_cond_broadcast(&batcher->changed);
    pthread_mutex_unlock(&batcher->lock);
    return NULL;
}

static ncrf_status start_workers(ncrf_batcher *batcher, ncrf_error *err)
{
    batcher->workers = calloc(batcher->options->threads + 1, sizeof *batcher->workers);
    if (!batcher->workers)
        return ncrf_fail_memory(err);
    for (size_t i = 0; i <= batcher->options->threads; i++) {
        worker *self = &batcher->workers[i];
        self->batcher = batcher;
        self->work = ncrf_work_new();
        self->pieces.usual_limit = batcher->options->batch_tokens;
        if (!self->work)
            return ncrf_fail_memory(err);
        errno = pthread_create(&self->thread, NULL, serve, self);
        if (errno)
            return ncrf_fail_errno(err, "cannot start the batcher's threads");
        batcher->worker_count++;
    }
    return NCRF_OK;
}

static void free_work(void *work)
{
    ncrf_work_free(work);
}

ncrf_status ncrf_batcher_new(const ncrf_daemon_options *options, ncrf_metrics *metrics,
                             ncrf_batcher **out, ncrf_error *err)
{
    *out = NULL;
    ncrf_batcher *batcher = malloc(sizeof *batcher);
    if (!batcher)
        return ncrf_fail_memory(err);
    *batcher = (ncrf_batcher){.options = options,
                              .metrics = metrics,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&batcher->queue);
    if (pthread_key_create(&batcher->callers_work, free_work) != 0) {
        free(batcher);
        return ncrf_fail_memory(err);
    }
    ncrf_status status = start_workers(batcher, err);
    if (status == NCRF_OK)
        *out = batcher;
    else
        ncrf_batcher_free(batcher);
    return status;
}

void ncrf_batcher_close(ncrf_batcher *batcher)
{
    pthread_mutex_lock(&batcher->lock);
    batcher->closed = true;
    pthread_cond_broadcast(&batcher->changed);
    pthread_mutex_unlock(&batcher->lock);
    while (batcher->worker_count > 0)
        pthread_join(batcher->workers[--batcher->worker_count].thread, NULL);
}

void ncrf_batcher_free(ncrf_batcher *batcher)
{
    if (!batcher)
        return;
    ncrf_batcher_close(batcher);
    for (size_t i = 0; batcher->workers && i <= batcher->options->threads; i++) {
        ncrf_work_free(batcher->workers[i].work);
        ncrf_pieces_free(&batcher->workers[i].pieces);
    }
    free(batcher->workers);
    ncrf_work_free(pthread_getspecific(batcher->callers_work));
    pthread_key_delete(batcher->callers_work);
    free(batcher);
}

/* The calling thread's scratch, made on first use. NULL without memory. */
static ncrf_work *callers_work(const ncrf_batcher *batcher)
{
    ncrf_work *work = pthread_getspecific(batcher->callers_work);
    if (work)
        return work;
    work = ncrf_work_new();
    if (pthread_setspecific(batcher->callers_work, work) == 0)
        return work;
    ncrf_work_free(work);
    return NULL;
}

/* The one place that decides between a connection's thread and a batch. */
static bool is_better_batched(const ncrf_batcher *batcher, const ncrf_job *job)
{
    const ncrf_daemon_options *options = batcher->options;
    const size_t tokens = ncrf_batch_size(&job->batch);
    /* No connection's thread waits for a GPU, and there small requests gain by being joined. */
    if (ncrf_tagger_batch_tokens(job->model->tagger) > 0 &&
        (options->backend == NCRF_BACKEND_CUDA || tokens >= options->gpu_min_tokens))
        return true;
    return tokens > options->inline_tokens || job->size > INLINE_SIZE;
}

bool ncrf_batcher_try(ncrf_batcher *batcher, ncrf_job *job)
{
    prepare(job);
    if (job->stage == NCRF_JOB_DONE)
        return true;
    ncrf_work *work = is_better_batched(batcher, job) ? NULL : callers_work(batcher);
    if (!work)
        return false;
    (void)ncrf_piece_tag(&(ncrf_piece){job, job->batch}, work, &job->err);
    finish(job);
    return true;
}

bool ncrf_batcher_admit(ncrf_batcher *batcher)
{
    pthread_mutex_lock(&batcher->lock);
    bool admitted = !batcher->closed &&
                    batcher->metrics->queued_requests < batcher->options->max_queued_requests;
    batcher->metrics->queued_requests += admitted;
    pthread_mutex_unlock(&batcher->lock);
    return admitted;
}

void ncrf_batcher_submit(ncrf_batcher *batcher, ncrf_job *job)
{
    job->deadline = ncrf_now() + batcher->options->queue_timeout;
    pthread_mutex_lock(&batcher->lock);
    if (job->stage != NCRF_JOB_PREPARE)
        charge_prepared(batcher, job);
    enqueue(batcher, job);
    pthread_cond_signal(&batcher->changed);
    pthread_mutex_unlock(&batcher->lock);
}

bool ncrf_batcher_hold(ncrf_batcher *batcher, ncrf_job *job, size_t memory)
{
    pthread_mutex_lock(&batcher->lock);
    const bool over = batcher->metrics->work_memory + memory > batcher->options->max_work_memory;
    const bool room = !over || batcher->overdrawn + memory <= OVERDRAFT;
    if (room && over) {
        job->overdrawn += memory;
        batcher->overdrawn += memory;
    }
    if (room)
        charge(batcher, job, memory);
    pthread_mutex_unlock(&batcher->lock);
    return room;
}

void ncrf_batcher_release(ncrf_batcher *batcher, ncrf_job *job)
{
    if (job->charged == 0 && job->overdrawn == 0)
        return;
    pthread_mutex_lock(&batcher->lock);
    charge(batcher, job, 0);
    batcher->overdrawn -= job->overdrawn;
    job->overdrawn = 0;
    if (first_runnable(batcher))
        pthread_cond_signal(&batcher->changed);
    pthread_mutex_unlock(&batcher->lock);
}
