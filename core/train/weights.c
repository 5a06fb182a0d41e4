#include "train/weights.h"

#include <math.h>

#define EMBEDDING_BOUND 0.1F

ncrf_weights ncrf_weights_of(const ncrf_model *model)
{
    const ncrf_encoder *e = &model->encoder;
    return (ncrf_weights){{e->word_embeddings, e->feature_embeddings, e->input, e->edge, e->bias,
                           e->layers, e->output, e->output_bias, model->transitions}};
}

void ncrf_weights_give(const ncrf_weights *weights, ncrf_model *model)
{
    const ncrf_matrix *part = weights->part;
    model->encoder = (ncrf_encoder){.word_embeddings = part[NCRF_WORD_EMBEDDINGS],
                                    .feature_embeddings = part[NCRF_FEATURE_EMBEDDINGS],
                                    .vectors = model->encoder.vectors,
                                    .input = part[NCRF_INPUT],
                                    .edge = part[NCRF_EDGE],
                                    .bias = part[NCRF_BIAS],
                                    .layers = part[NCRF_LAYERS],
                                    .output = part[NCRF_OUTPUT],
                                    .output_bias = part[NCRF_OUTPUT_BIAS]};
    model->transitions = part[NCRF_TRANSITIONS];
}

ncrf_weights ncrf_weights_draw(ncrf_arena *arena, const ncrf_model *model,
                               const ncrf_train_options *options, ncrf_random *random)
{
    const size_t E = options->embedding_size;
    const size_t I = 2 * E + model->encoder.vectors.cols;
    const size_t H = options->hidden_size;
    const size_t W = options->window;
    const size_t L = model->tags.count;
    const struct {
        size_t rows, cols;
        float bound;
    } parts[NCRF_PARTS] = {
        [NCRF_WORD_EMBEDDINGS] = {model->decoder.labeled.rows, E, EMBEDDING_BOUND},
        [NCRF_FEATURE_EMBEDDINGS] = {model->features.count, E, EMBEDDING_BOUND},
        [NCRF_INPUT] = {I, W * H, sqrtf(3 / (float)(W * I))},
        [NCRF_EDGE] = {1, W * H, 0},
        [NCRF_BIAS] = {NCRF_SENTENCE_CASES, H, 0},
        [NCRF_LAYERS] = {(options->layers - 1) * (3 * H + 1), H, sqrtf(0.25F / (float)H)},
        [NCRF_OUTPUT] = {H, L, sqrtf(3 / (float)H)},
        [NCRF_OUTPUT_BIAS] = {1, L, 0},
        [NCRF_TRANSITIONS] = {L + 2, L, 0},
    };
    ncrf_weights weights = {0};
    for (size_t p = 0; p < NCRF_PARTS; p++) {
        const ncrf_matrix part = weights.part[p] =
            ncrf_matrix_new(arena, parts[p].rows, parts[p].cols);
        if (part.values && parts[p].bound > 0)
            ncrf_random_fill(random, part.values, ncrf_matrix_size(&part), parts[p].bound);
    }
    return weights;
}

ncrf_weights ncrf_weights_new(ncrf_arena *arena, const ncrf_weights *like, size_t first)
{
    ncrf_weights weights = {0};
    for (size_t p = first; p < NCRF_PARTS; p++)
        weights.part[p] = ncrf_matrix_new(arena, like->part[p].rows, like->part[p].cols);
    return weights;
}

void ncrf_weights_copy(ncrf_weights *to, const ncrf_weights *from)
{
    for (size_t p = 0; p < NCRF_PARTS; p++)
        if (ncrf_matrix_size(&to->part[p]) > 0)
            memcpy(to->part[p].values, from->part[p].values,
                   ncrf_matrix_size(&to->part[p]) * sizeof(float));
}
