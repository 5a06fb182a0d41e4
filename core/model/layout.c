#include "model/layout.h"

#define COUNTS .storage = NCRF_STORAGE_SPARSE, .min = 0, .max = 1e15F
/* Expected counts below this are most of the table, and smoothing drowns them. */
#define MIN_EXPECTED_COUNT 0.02F

ncrf_status ncrf_check_size(const char *what, size_t size, size_t max, ncrf_error *err)
{
    if (size >= 1 && size <= max)
        return NCRF_OK;
    return ncrf_fail(err, NCRF_ERR_DAMAGED, "%s is %zu, and must be from 1 to %zu", what, size,
                     max);
}

ncrf_status ncrf_check_window(size_t windowed, size_t each, size_t *window, ncrf_error *err)
{
    *window = windowed / each;
    if (*window * each != windowed || *window % 2 == 0)
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "the window is not an odd number of words");
    return ncrf_check_size("the window", *window, NCRF_MAX_WINDOW, err);
}

static ncrf_status check_tokenizer(const ncrf_tokenizer_parts *parts, ncrf_error *err)
{
    const size_t rows = parts->weights.rows;
    const bool learned = rows > 0;
    if ((rows & (rows - 1)) == 0 && learned == (parts->unspaced.rows > 0) &&
        learned == (parts->spans_space.rows > 0))
        return NCRF_OK;
    return ncrf_fail(err, NCRF_ERR_DAMAGED, "the tokenizer's parts do not fit together");
}

static ncrf_status measure_shared(const ncrf_model *model, size_t sizes[NCRF_SIZES],
                                  ncrf_error *err)
{
    sizes[NCRF_SIZE_ONE] = 1;
    sizes[NCRF_SIZE_TAGS] = model->tags.count;
    sizes[NCRF_SIZE_TAGS_AND_ENDS] = model->tags.count + 2;
    sizes[NCRF_SIZE_WORDS] = model->words.count;
    sizes[NCRF_SIZE_LABELED_WORDS] = model->decoder.labeled.rows;
    sizes[NCRF_SIZE_FORMS] = model->forms.count;
    sizes[NCRF_SIZE_FINGERPRINTS] = model->fingerprints.rows;
    sizes[NCRF_SIZE_TOKENIZER_ROWS] = model->tokenizer.weights.rows;
    sizes[NCRF_SIZE_TOKENIZER_ROW] = NCRF_TOKENIZER_ROW;
    sizes[NCRF_SIZE_ATOM_KINDS] = NCRF_TOKENIZER_KINDS;
    NCRF_TRY(ncrf_check_size("the number of tags", model->tags.count, NCRF_MAX_TAGS, err));
    NCRF_TRY(ncrf_check_size("the number of labeled words", model->decoder.labeled.rows,
                             model->words.count, err));
    if (ncrf_vocab_get(&model->words, 0).size != 0)
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "word 0 is not the unknown word");
    return check_tokenizer(&model->tokenizer, err);
}

const ncrf_model_layout ncrf_shared_layout = {
    (const ncrf_vocab_part[]){
        {NCRF_PART(tags)},
        {NCRF_PART(words)},
        {NCRF_PART(forms)},
        {NCRF_PART(tokenizer.dictionary), .optional = true},
        {NCRF_PART(tokenizer.openers), .optional = true},
        {NCRF_PART(tokenizer.abbreviations), .optional = true},
        {NCRF_PART(tokenizer.splits), .optional = true},
        {0},
    },
    (const ncrf_matrix_part[]){
        {NCRF_PART(transitions), NCRF_SIZE_TAGS_AND_ENDS, NCRF_SIZE_TAGS, NCRF_WEIGHTS(F32)},
        {NCRF_PART(temperature), NCRF_SIZE_ONE, NCRF_SIZE_ONE, NCRF_STORAGE_F32, .min = 0.05F,
         .max = 20, .optional = true},
        {NCRF_PART(decoder.labeled), NCRF_SIZE_LABELED_WORDS, NCRF_SIZE_TAGS, COUNTS},
        {NCRF_PART(decoder.expected), NCRF_SIZE_WORDS, NCRF_SIZE_TAGS, COUNTS,
         .negligible = MIN_EXPECTED_COUNT},
        {NCRF_PART(fingerprints), NCRF_SIZE_FINGERPRINTS, NCRF_SIZE_ONE, NCRF_STORAGE_F32,
         .max = 1 << 24, .optional = true},
        {NCRF_PART(tokenizer.weights), NCRF_SIZE_TOKENIZER_ROWS, NCRF_SIZE_TOKENIZER_ROW,
         NCRF_STORAGE_INT8, .min = -NCRF_TOKENIZER_MAX_WEIGHT, .max = NCRF_TOKENIZER_MAX_WEIGHT,
         .optional = true},
        {NCRF_PART(tokenizer.unspaced), NCRF_SIZE_ONE, NCRF_SIZE_ONE, NCRF_STORAGE_F32, .max = 1,
         .optional = true},
        {NCRF_PART(tokenizer.spans_space), NCRF_SIZE_ATOM_KINDS, NCRF_SIZE_ATOM_KINDS,
         NCRF_STORAGE_F32, .max = 1, .optional = true},
        {0},
    },
    (const ncrf_stated_size[]){
        {"words", NCRF_SIZE_WORDS},
        {"labeled_words", NCRF_SIZE_LABELED_WORDS},
        {"forms", NCRF_SIZE_FORMS},
        {0},
    },
    measure_shared,
};

static const ncrf_model_layout empty_layout = {(const ncrf_vocab_part[]){{0}},
                                               (const ncrf_matrix_part[]){{0}},
                                               (const ncrf_stated_size[]){{0}}, NULL};

const ncrf_model_layout *ncrf_layout_of(ncrf_encoder_kind kind)
{
    static const ncrf_model_layout *const layouts[] = {
        [NCRF_ENCODER_WINDOW] = &ncrf_window_layout,
        [NCRF_ENCODER_CHARACTERS] = &ncrf_characters_layout,
        [NCRF_ENCODER_LSTM] = &ncrf_lstm_layout,
        [NCRF_ENCODER_NONE] = &empty_layout,
        [NCRF_ENCODER_LINEAR] = &ncrf_linear_layout,
    };
    return layouts[kind];
}

ncrf_status ncrf_layout_measure(const ncrf_model *model, size_t sizes[NCRF_SIZES], ncrf_error *err)
{
    const ncrf_model_layout *own = ncrf_layout_of(model->kind);
    NCRF_TRY(ncrf_shared_layout.measure(model, sizes, err));
    return own->measure ? own->measure(model, sizes, err) : NCRF_OK;
}
