/* The settings of `ncrf train`. The table in options.c says what each one does. */
#ifndef NCRF_TRAIN_OPTIONS_H
#define NCRF_TRAIN_OPTIONS_H

#include "base/settings.h"
#include "model/model.h"
#include "text/reader.h"

enum {
    NCRF_MAX_TEACHERS = 16
};

typedef struct {
    char *models, *name, *preset;
    ncrf_text_list train, unlabeled;
    char *dev, *init, *job;
    bool force;
    double gate_tolerance;
    ncrf_format input, unlabeled_input;
    char *tag_column, *encoding;
    ncrf_method method;
    size_t seed, threads;

    size_t embedding_size, vector_size, hidden_size, window, layers;
    size_t min_feature_count, min_word_count, max_words, max_forms, context_words;

    size_t batch_size, max_epochs, patience;
    double dev_share, learning_rate, embedding_rate, weight_decay, averaging;
    double auxiliary_weight, dropout, word_dropout, recasing;

    ncrf_decoder_kind decoder;
    double decoder_weight; /* NAN: chosen on dev. */
    double decoder_gate, decoder_smoothing;
    double unlabeled_ratio, unlabeled_weight, taught_weight, init_rate;
    size_t warmup_epochs, sample_epochs;

    size_t teachers, teacher_hidden_size, teacher_layers, teacher_epochs;
    double teacher_dropout, teacher_word_dropout, teacher_auxiliary_weight, student_dropout;
} ncrf_train_options;

extern const ncrf_setting ncrf_train_settings[];

#endif
