/* One call of the tagger, made of runs of sentences from one job or several. */
#ifndef NCRF_DAEMON_PIECES_H
#define NCRF_DAEMON_PIECES_H

#include "daemon/job.h"

typedef struct {
    ncrf_job *job;
    ncrf_batch batch;
} ncrf_piece;

/* Scratch for one thread. It allocates nothing after ncrf_pieces_init. */
typedef struct {
    ncrf_piece items[256];
    size_t count, tokens, sentences;

    size_t limit; /* On tokens, and on sentences. */
    ncrf_arena arena;
    ncrf_str *joined_tokens;
    size_t *joined_starts;
    ncrf_tag *joined_tags;
} ncrf_pieces;

/* `pieces` starts zeroed. False without memory; it needs ncrf_pieces_free either way. */
bool ncrf_pieces_init(ncrf_pieces *pieces, size_t limit);
void ncrf_pieces_free(ncrf_pieces *pieces);

/* Starts anew with the job's next sentences: as many as fit, and at least one. */
void ncrf_pieces_start(ncrf_pieces *pieces, ncrf_job *job);

/* Adds all that is left of the job, if it is for the same model version and fits. */
bool ncrf_pieces_join(ncrf_pieces *pieces, ncrf_job *job);

/* Writes each piece's tags to its job. */
ncrf_status ncrf_pieces_tag(ncrf_pieces *pieces, ncrf_work *work, ncrf_error *err);

#endif
