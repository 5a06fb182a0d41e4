#include "train/sweep.h"

#include <math.h>

enum {
    SHARD_TOKENS = 1024
};

typedef struct sweep {
    ncrf_trainer *trainer;
    const ncrf_weights *weights;
    const ncrf_corpus *corpus;
    const size_t *sentences;
    size_t count;
    /* On any thread, with φ + d for the sentence that starts at row `start` of the shard's pass. */
    ncrf_status (*visit)(ncrf_shard *shard, const ncrf_example *example, size_t start,
                         const float *scores, ncrf_error *err);
    /* On the caller's thread, for each shard in order. */
    void (*join)(struct sweep *self, const ncrf_shard *shard);
    size_t right;
} sweep;

static ncrf_status run_shard(void *context, size_t index, ncrf_error *err)
{
    const sweep *s = context;
    ncrf_shard *shard = &s->trainer->shards[index];
    NCRF_TRY(ncrf_shard_forward(shard, s->trainer, s->weights, false, err));
    for (size_t i = 0, start = 0; i < shard->count; start = shard->pass.ends.items[i++]) {
        const ncrf_example *example = &shard->items[i].example;
        const float *scores = ncrf_shard_scores(shard, s->trainer, start, example->length);
        NCRF_TRY(s->visit(shard, example, start, scores, err));
    }
    return NCRF_OK;
}

static ncrf_status run_sweep(sweep *s, ncrf_error *err)
{
    ncrf_trainer *trainer = s->trainer;
    for (size_t next = 0; next < s->count;) {
        NCRF_TRY(ncrf_run_tick(trainer->run, next, s->count, err));
        trainer->batch.count = 0;
        for (size_t tokens = 0; next < s->count && tokens < SHARD_TOKENS * trainer->shard_count;
             next++) {
            ncrf_item item = {ncrf_corpus_get(s->corpus, s->sentences ? s->sentences[next] : next),
                              false};
            if (!NCRF_PUSH(trainer->batch, item))
                return ncrf_fail_memory(err);
            tokens += item.example.length;
        }
        const size_t shards = ncrf_trainer_deal(trainer);
        NCRF_TRY(ncrf_pool_run(trainer->run->pool, shards, run_shard, s, err));
        for (size_t i = 0; i < shards; i++)
            s->join(s, &trainer->shards[i]);
    }
    return NCRF_OK;
}

/* The marginals are the gradient of log U, so they go where gradients do. */
static ncrf_status find_marginals(ncrf_shard *shard, const ncrf_example *example, size_t start,
                                  const float *scores, ncrf_error *err)
{
    double log_u = 0;
    NCRF_TRY(ncrf_lattice_forward(&shard->lattice, scores, example->length, &log_u, err));
    if (isfinite(log_u))
        ncrf_lattice_backward(&shard->lattice, 1, ncrf_row(&shard->pass.d_phi, start), NULL);
    return NCRF_OK;
}

static void add_marginals(sweep *s, const ncrf_shard *shard)
{
    const ncrf_matrix *expected = &s->trainer->model->decoder.expected;
    for (size_t t = 0; t < shard->pass.inputs.count; t++) {
        float *counts = ncrf_row(expected, shard->pass.inputs.items[t].token.word);
        for (size_t y = 0; y < expected->cols; y++)
            counts[y] += ncrf_row(&shard->pass.d_phi, t)[y];
    }
}

ncrf_status ncrf_em_step(ncrf_trainer *trainer, const ncrf_weights *weights,
                         const size_t *sentences, size_t count, ncrf_error *err)
{
    ncrf_decoder *decoder = &trainer->model->decoder;
    memset(decoder->expected.values, 0, ncrf_matrix_size(&decoder->expected) * sizeof(float));
    sweep s = {trainer,       weights, &trainer->data->unlabeled, sentences, count, find_marginals,
               add_marginals, 0};
    NCRF_TRY(run_sweep(&s, err));
    ncrf_decoder_terms(decoder, &trainer->terms);
    return NCRF_OK;
}

void ncrf_set_decoder_weight(ncrf_trainer *trainer, double weight)
{
    trainer->model->decoder.weight = weight;
    ncrf_decoder_terms(&trainer->model->decoder, &trainer->terms);
}

static ncrf_status count_right(ncrf_shard *shard, const ncrf_example *example, size_t start,
                               const float *scores, ncrf_error *err)
{
    (void)start;
    NCRF_TRY(
        ncrf_lattice_viterbi(&shard->lattice, scores, example->length, shard->path.items, err));
    for (size_t t = 0; t < example->length; t++)
        shard->total += shard->path.items[t] == example->tags[t];
    return NCRF_OK;
}

static void add_right(sweep *s, const ncrf_shard *shard)
{
    s->right += (size_t)shard->total;
}

ncrf_status ncrf_score_dev(ncrf_trainer *trainer, const ncrf_weights *weights,
                           ncrf_dev_score *score, ncrf_error *err)
{
    const ncrf_corpus *dev = &trainer->data->dev;
    sweep s = {trainer, weights, dev, NULL, dev->ends.count, count_right, add_right, 0};
    NCRF_TRY(run_sweep(&s, err));
    *score = (ncrf_dev_score){.right = s.right};
    for (size_t t = 0; t < dev->tags.count; t++)
        score->total += dev->tags.items[t] != NCRF_NO_TAG;
    return NCRF_OK;
}
