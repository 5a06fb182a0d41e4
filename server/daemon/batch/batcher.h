/* Runs jobs: small ones on the caller's thread, the rest from a bounded queue.
 *
 * A worker takes the first job that can go on, runs one step of it, and sends it to the back. A
 * step of tagging is one batch, cut from a large job or joined from small ones of one model
 * version. So no job waits for a batch to fill, or for the whole of a larger job. One that
 * cannot start within queue_timeout is cancelled. */
#ifndef NCRF_DAEMON_BATCH_BATCHER_H
#define NCRF_DAEMON_BATCH_BATCHER_H

#include "daemon/batch/job.h"
#include "daemon/metrics.h"
#include "daemon/options.h"

typedef struct ncrf_batcher ncrf_batcher; /* Threads may share it. */

/* `options` and `metrics` must outlive the batcher. */
ncrf_status ncrf_batcher_new(const ncrf_daemon_options *options, ncrf_metrics *metrics,
                             ncrf_batcher **out, ncrf_error *err);

/* Admits no more jobs, cancels those not yet prepared, and waits until all are done. */
void ncrf_batcher_close(ncrf_batcher *batcher);
/* Closes it first. Accepts NULL. Other threads that called ncrf_batcher_try must have ended. */
void ncrf_batcher_free(ncrf_batcher *batcher);

/* Prepares the job on this thread and, unless it is better tagged in a batch, completes it. False
 * if it is still to be submitted. Takes no lock. */
bool ncrf_batcher_try(ncrf_batcher *batcher, ncrf_job *job);

/* Reserves a place in the queue, which the caller must then fill with ncrf_batcher_submit. These
 * are two calls so that a connection is suspended only if it is sure to be resumed. */
bool ncrf_batcher_admit(ncrf_batcher *batcher);
void ncrf_batcher_submit(ncrf_batcher *batcher, ncrf_job *job);

/* Counts against max_work_memory what a job that is not in the queue has taken already. So that
 * large jobs do not stop small ones, these may together go a little past it. False if not even that
 * leaves room. */
bool ncrf_batcher_hold(ncrf_batcher *batcher, ncrf_job *job, size_t memory);

/* Says that the memory of a job that is done has been freed. Until then it counts against
 * max_work_memory. */
void ncrf_batcher_release(ncrf_batcher *batcher, ncrf_job *job);

#endif
