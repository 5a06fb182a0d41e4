#include "train/encoder.h"

#include <math.h>

#define EMBEDDING_BOUND 0.1F

static void shape_window(const ncrf_model *model, const ncrf_train_options *options,
                         ncrf_part_shape parts[NCRF_PARTS])
{
    const size_t E = options->embedding_size;
    const size_t I = 2 * E + model->encoder.vectors.cols;
    const size_t H = options->hidden_size;
    const size_t W = options->window;
    const size_t L = model->tags.count;
    const ncrf_part_shape shapes[NCRF_PARTS] = {
        [NCRF_WORD_EMBEDDINGS] = {model->decoder.labeled.rows, E, EMBEDDING_BOUND},
        [NCRF_FEATURE_EMBEDDINGS] = {model->features.count, E, EMBEDDING_BOUND},
        [NCRF_INPUT] = {I, W * H, sqrtf(3 / (float)(W * I))},
        [NCRF_EDGE] = {1, W * H, 0},
        [NCRF_BIAS] = {NCRF_SENTENCE_CASES, H, 0},
        [NCRF_LAYERS] = {(options->layers - 1) * (3 * H + 1), H, sqrtf(0.25F / (float)H)},
        [NCRF_OUTPUT] = {H, L, sqrtf(3 / (float)H)},
        [NCRF_OUTPUT_BIAS] = {1, L, 0},
    };
    memcpy(parts, shapes, sizeof shapes);
}

static ncrf_status forward_window(ncrf_shard *shard, const ncrf_trainer *trainer,
                                  const ncrf_weights *weights, ncrf_dropout dropout,
                                  ncrf_error *err)
{
    return ncrf_pass_forward(&shard->pass, weights, &trainer->model->encoder.vectors, dropout,
                             &shard->random, err);
}

static void backward_window(ncrf_shard *shard, const ncrf_weights *weights, ncrf_weights *gradient)
{
    ncrf_pass_backward(&shard->pass, weights, gradient);
}

const ncrf_network *ncrf_network_of(ncrf_encoder_kind kind)
{
    static const ncrf_network window = {shape_window, forward_window, backward_window};
    static const ncrf_network *const networks[] = {
        [NCRF_ENCODER_WINDOW] = &window,
        [NCRF_ENCODER_CHARACTERS] = &ncrf_characters_network,
        [NCRF_ENCODER_LSTM] = &ncrf_lstm_network,
        [NCRF_ENCODER_NONE] = &ncrf_empty_network,
    };
    return networks[kind];
}
