/* The parts of `ncrf worker`: worker.c takes jobs, attempt.c sees one through, child.c trains in a
 * process of its own, and recipe.c turns a job's request into the settings for that. */
#ifndef NCRF_CLI_WORKER_H
#define NCRF_CLI_WORKER_H

#include <poll.h>

#include "base/files.h"
#include "base/log.h"
#include "jobs/queue.h"
#include "model/train_options.h"

typedef struct {
    char *models, *queue, *data_root;
    ncrf_text_list train_settings;
    size_t threads, max_memory, retries, nice;
    double max_seconds, lease, poll_interval, job_retention;
    ncrf_log_level log_level;
} cli_worker_options;

/* The worker starts no thread, which is what makes it safe to fork. */
typedef struct {
    const cli_worker_options *options;
    ncrf_path models; /* Absolute. */
    ncrf_queue *queue;
    ncrf_log *log;
    int stop; /* An eventfd that is never read, so it stays ready after a signal. */
    bool queue_down;
} cli_worker_state;

/* Waits up to `seconds` for the signal to stop. */
static inline bool cli_worker_stopping(const cli_worker_state *worker, double seconds)
{
    return poll(&(struct pollfd){.fd = worker->stop, .events = POLLIN}, 1, (int)(1000 * seconds)) >
           0;
}

/* Whether a call reached the queue. Logs each change in that. */
bool cli_worker_reached(cli_worker_state *worker, ncrf_status status, const ncrf_error *err);

/* Runs the job, and ends it or hands it back. Trouble goes to the job's record and the log. */
void cli_attempt(cli_worker_state *worker, ncrf_lease *lease);

/* Fills the zeroed `recipe`, which the caller frees whatever the result, from the defaults, the
 * preset, the worker's train_settings and the request, each beating those before it. */
ncrf_status cli_recipe_make(const cli_worker_state *worker, const char *id, json_t *request,
                            ncrf_train_options *recipe, ncrf_error *err);

/* Makes the data root the working folder, and checks that each file of the recipe is inside it. */
ncrf_status cli_recipe_enter(const ncrf_train_options *recipe, const char *data_root,
                             ncrf_error *err);

#endif
