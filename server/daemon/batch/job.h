/* A request's way through the batcher: prepare, tag, finish. For training jobs, see jobs/queue.h.
 */
#ifndef NCRF_DAEMON_BATCH_JOB_H
#define NCRF_DAEMON_BATCH_JOB_H

#include <sys/queue.h>

#include "daemon/models/served.h"

typedef enum {
    NCRF_JOB_PREPARE,
    NCRF_JOB_TAG,
    NCRF_JOB_FINISH,
    NCRF_JOB_DONE
} ncrf_job_stage;

/* Starts zeroed. The hooks run on any thread, but never two at once. */
typedef struct ncrf_job ncrf_job;
struct ncrf_job {
    bool (*prepare)(ncrf_job *job); /* Sets model, batch and tags. False ends the job. */
    void (*finish)(ncrf_job *job);  /* Uses the tags, or `err` if that is set. */
    void (*done)(ncrf_job *job);    /* Hands a submitted job back to its owner. */
    size_t size;                    /* Of the input, as a measure of how long the steps take. */
    size_t steps;                   /* Of tagging, once it is prepared. */
    size_t memory;                  /* The most that the steps to come hold. Hooks update it. */
    size_t held; /* The part of that which a prepared job holds even while it waits. */

    const ncrf_served *model;
    ncrf_batch batch;
    ncrf_tag *tags;
    float *confidence;        /* NULL unless it is wanted. */
    ncrf_annotation *refined; /* If set, it is refined as its sentences are tagged. */
    ncrf_error err;

    /* The batcher's. */
    ncrf_job_stage stage;
    TAILQ_ENTRY(ncrf_job) link;
    size_t next_sentence, pieces_out, charged, overdrawn;
    double deadline; /* For its tagging to start, by ncrf_now. */
    bool stalled;    /* Prepared, and waiting for its memory. */
};

#endif
