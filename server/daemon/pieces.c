#include "daemon/pieces.h"

bool ncrf_pieces_init(ncrf_pieces *pieces, size_t limit)
{
    pieces->limit = limit;
    pieces->joined_tokens = NCRF_NEW(&pieces->arena, ncrf_str, limit);
    pieces->joined_starts = NCRF_NEW(&pieces->arena, size_t, limit + 1);
    pieces->joined_tags = NCRF_NEW(&pieces->arena, ncrf_tag, limit);
    return !pieces->arena.failed;
}

void ncrf_pieces_free(ncrf_pieces *pieces)
{
    ncrf_arena_free(&pieces->arena);
}

static ncrf_batch rest_of(const ncrf_job *job)
{
    return (ncrf_batch){job->batch.tokens, job->batch.starts + job->next_sentence,
                        job->batch.sentences - job->next_sentence};
}

static void add(ncrf_pieces *pieces, ncrf_job *job, ncrf_batch batch)
{
    pieces->items[pieces->count++] = (ncrf_piece){job, batch};
    pieces->tokens += ncrf_batch_size(&batch);
    pieces->sentences += batch.sentences;
    job->next_sentence += batch.sentences;
    job->pieces_out++;
}

void ncrf_pieces_start(ncrf_pieces *pieces, ncrf_job *job)
{
    ncrf_batch batch = rest_of(job);
    size_t most = ncrf_min(batch.sentences, pieces->limit);
    batch.sentences = 1;
    while (batch.sentences < most &&
           batch.starts[batch.sentences + 1] - batch.starts[0] <= pieces->limit)
        batch.sentences++;
    pieces->count = pieces->tokens = pieces->sentences = 0;
    add(pieces, job, batch);
}

bool ncrf_pieces_join(ncrf_pieces *pieces, ncrf_job *job)
{
    ncrf_batch batch = rest_of(job);
    if (job->model != pieces->items[0].job->model || pieces->count == NCRF_COUNT(pieces->items) ||
        pieces->tokens + ncrf_batch_size(&batch) > pieces->limit ||
        pieces->sentences + batch.sentences > pieces->limit)
        return false;
    add(pieces, job, batch);
    return true;
}

static ncrf_batch gather(ncrf_pieces *pieces)
{
    size_t token = 0;
    size_t sentence = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        const ncrf_batch *batch = &pieces->items[i].batch;
        for (size_t s = 0; s < batch->sentences; s++)
            pieces->joined_starts[sentence++] = token + batch->starts[s] - batch->starts[0];
        memcpy(pieces->joined_tokens + token, batch->tokens + batch->starts[0],
               ncrf_batch_size(batch) * sizeof(ncrf_str));
        token += ncrf_batch_size(batch);
    }
    pieces->joined_starts[sentence] = token;
    return (ncrf_batch){pieces->joined_tokens, pieces->joined_starts, sentence};
}

static void scatter(const ncrf_pieces *pieces)
{
    const ncrf_tag *tags = pieces->joined_tags;
    for (size_t i = 0; i < pieces->count; i++) {
        const ncrf_piece *piece = &pieces->items[i];
        size_t count = ncrf_batch_size(&piece->batch);
        memcpy(piece->job->tags + piece->batch.starts[0], tags, count * sizeof *tags);
        tags += count;
    }
}

ncrf_status ncrf_pieces_tag(ncrf_pieces *pieces, ncrf_work *work, ncrf_error *err)
{
    const ncrf_piece *first = &pieces->items[0];
    if (pieces->count == 1)
        return ncrf_served_tag(first->job->model, work, &first->batch, first->job->tags, err);
    ncrf_batch joined = gather(pieces);
    NCRF_TRY(ncrf_served_tag(first->job->model, work, &joined, pieces->joined_tags, err));
    scatter(pieces);
    return NCRF_OK;
}
