/* The window encoder's parts of a snapshot. model.h explains E, D, H and W. */
#include "model/layout.h"

enum {
    FEATURES = NCRF_SIZE_OWN,
    CONTEXT_COLUMNS,
    EMBEDDING, /* E */
    VECTOR,    /* D */
    BASIS,     /* Below D. */
    INPUTS,    /* 2E + D */
    HIDDEN,    /* H */
    WINDOW,    /* W */
    WINDOWED,  /* WH */
    LAYER_ROWS,
    CASES
};

static ncrf_status measure(const ncrf_model *model, size_t sizes[NCRF_SIZES], ncrf_error *err)
{
    const ncrf_encoder *encoder = &model->encoder;
    sizes[FEATURES] = model->features.count;
    sizes[CONTEXT_COLUMNS] = model->projection.rows;
    sizes[EMBEDDING] = encoder->word_embeddings.cols;
    sizes[VECTOR] = encoder->vectors.cols;
    sizes[BASIS] = ncrf_min(model->projection.cols, sizes[VECTOR] - 1);
    sizes[INPUTS] = 2 * sizes[EMBEDDING] + sizes[VECTOR];
    sizes[HIDDEN] = encoder->bias.cols;
    sizes[WINDOWED] = encoder->input.cols;
    sizes[LAYER_ROWS] =
        ncrf_min(ncrf_encoder_depth(encoder), NCRF_MAX_LAYERS) * (3 * sizes[HIDDEN] + 1);
    sizes[CASES] = NCRF_SENTENCE_CASES;
    NCRF_TRY(ncrf_check_size("the embedding size", sizes[EMBEDDING], NCRF_MAX_WIDTH, err));
    NCRF_TRY(ncrf_check_size("the vector size", sizes[VECTOR], NCRF_MAX_WIDTH, err));
    NCRF_TRY(ncrf_check_size("the hidden size", sizes[HIDDEN], NCRF_MAX_WIDTH, err));
    return ncrf_check_window(sizes[WINDOWED], sizes[HIDDEN], &sizes[WINDOW], err);
}

const ncrf_model_layout ncrf_window_layout = {
    (const ncrf_vocab_part[]){{NCRF_PART(features)}, {NCRF_PART(contexts)}, {0}},
    (const ncrf_matrix_part[]){
        {NCRF_PART(encoder.word_embeddings), NCRF_SIZE_LABELED_WORDS, EMBEDDING,
         NCRF_WEIGHTS(INT8)},
        {NCRF_PART(encoder.feature_embeddings), FEATURES, EMBEDDING, NCRF_WEIGHTS(INT8)},
        {NCRF_PART(encoder.vectors), NCRF_SIZE_WORDS, VECTOR, NCRF_WEIGHTS(INT8)},
        {NCRF_PART(encoder.input), INPUTS, WINDOWED, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.edge), NCRF_SIZE_ONE, WINDOWED, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.bias), CASES, HIDDEN, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.layers), LAYER_ROWS, HIDDEN, NCRF_WEIGHTS(F32), .optional = true},
        {NCRF_PART(encoder.output), HIDDEN, NCRF_SIZE_TAGS, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.output_bias), NCRF_SIZE_ONE, NCRF_SIZE_TAGS, NCRF_WEIGHTS(F32)},
        {NCRF_PART(projection), CONTEXT_COLUMNS, BASIS, NCRF_WEIGHTS(INT8)},
        {0},
    },
    (const ncrf_stated_size[]){
        {"window", WINDOW},
        {"embedding_size", EMBEDDING},
        {"vector_size", VECTOR},
        {"hidden_size", HIDDEN},
        {"features", FEATURES},
        {0},
    },
    measure,
};
