/* One call of the tagger, made of runs of sentences from one job or several. */
#ifndef NCRF_DAEMON_BATCH_PIECES_H
#define NCRF_DAEMON_BATCH_PIECES_H

#include "daemon/batch/job.h"

typedef struct {
    ncrf_job *job;
    ncrf_batch batch;
} ncrf_piece;

/* Scratch for one thread. It starts zeroed but for `usual_limit`, and only grows. */
typedef struct {
    ncrf_piece items[256];
    size_t count, tokens, sentences;

    size_t usual_limit, limit; /* On tokens, and on sentences. A GPU raises it. */
    NCRF_ARRAY(ncrf_str) joined_tokens;
    NCRF_ARRAY(size_t) joined_starts;
    NCRF_ARRAY(ncrf_tag) joined_tags;
    NCRF_ARRAY(float) joined_confidence;
} ncrf_pieces;

void ncrf_pieces_free(ncrf_pieces *pieces);

/* Starts anew with the job's next sentences: as many as fit, and at least one. */
void ncrf_pieces_start(ncrf_pieces *pieces, ncrf_job *job);

/* Adds all that is left of the job, if it asks the same of the same model version, and fits. */
bool ncrf_pieces_join(ncrf_pieces *pieces, ncrf_job *job);

/* Tags and refines one piece. */
ncrf_status ncrf_piece_tag(const ncrf_piece *piece, ncrf_work *work, ncrf_error *err);

/* Writes each piece's results to its job. */
ncrf_status ncrf_pieces_tag(ncrf_pieces *pieces, ncrf_work *work, ncrf_error *err);

#endif
