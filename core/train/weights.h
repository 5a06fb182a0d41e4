/* The weights that gradients change, as one list. Gradients and the optimizer's state have the
 * same form. */
#ifndef NCRF_TRAIN_WEIGHTS_H
#define NCRF_TRAIN_WEIGHTS_H

#include "model/model.h"

typedef enum {
    /* A step touches only a few rows of these two. */
    NCRF_WORD_EMBEDDINGS,
    NCRF_FEATURE_EMBEDDINGS,
    /* It touches all of the rest. */
    NCRF_INPUT,
    NCRF_EDGE,
    NCRF_BIAS,
    NCRF_LAYERS,
    NCRF_OUTPUT,
    NCRF_OUTPUT_BIAS,
    NCRF_TRANSITIONS,
    NCRF_PARTS,
    NCRF_FIRST_DENSE = NCRF_INPUT
} ncrf_part;

typedef struct {
    ncrf_matrix part[NCRF_PARTS];
} ncrf_weights;

/* A view of the model's own matrices. */
static inline ncrf_weights ncrf_weights_of(const ncrf_model *model)
{
    const ncrf_encoder *e = &model->encoder;
    return (ncrf_weights){{e->word_embeddings, e->feature_embeddings, e->input, e->edge, e->bias,
                           e->layers, e->output, e->output_bias, model->transitions}};
}

/* Zeros in the shapes of `like`, for the parts from `first` on. Check arena->failed. */
static inline ncrf_weights ncrf_weights_new(ncrf_arena *arena, const ncrf_weights *like,
                                            size_t first)
{
    ncrf_weights weights = {0};
    for (size_t p = first; p < NCRF_PARTS; p++)
        weights.part[p] = ncrf_matrix_new(arena, like->part[p].rows, like->part[p].cols);
    return weights;
}

static inline void ncrf_weights_copy(ncrf_weights *to, const ncrf_weights *from)
{
    for (size_t p = 0; p < NCRF_PARTS; p++)
        if (from->part[p].rows > 0)
            memcpy(to->part[p].values, from->part[p].values,
                   ncrf_matrix_size(&from->part[p]) * sizeof(float));
}

#endif
