#include "model/recurrent.h"

#include "model/layout.h"

size_t ncrf_letters_of(const ncrf_vocab *alphabet, ncrf_str form,
                       uint32_t ids[NCRF_SPELLING_LENGTH])
{
    size_t count = 0;
    ids[0] = 0;
    while (form.size > 0 && count < NCRF_SPELLING_LENGTH) {
        const ncrf_str letter = ncrf_first_letter(form);
        const uint32_t id = ncrf_vocab_find(alphabet, letter);
        ids[count++] = id == NCRF_NONE ? 0 : id;
        form = (ncrf_str){form.data + letter.size, form.size - letter.size};
    }
    return ncrf_max(count, 1);
}

enum {
    ALPHABET = NCRF_SIZE_OWN,
    EMBEDDING, /* E */
    LETTER,    /* K */
    SPELLER,   /* C */
    SPELLER_ROWS,
    SPELLER_GATES,
    TOKEN,  /* E + 2C */
    HIDDEN, /* H */
    WINDOW,
    WINDOWED,
    READER_ROWS,
    READER_GATES,
    BOTH_WAYS /* 2H */
};

static ncrf_status measure_token(const ncrf_model *model, size_t sizes[NCRF_SIZES], ncrf_error *err)
{
    sizes[ALPHABET] = model->recurrent.alphabet.count;
    sizes[EMBEDDING] = model->encoder.word_embeddings.cols;
    sizes[LETTER] = model->recurrent.letters.cols;
    sizes[SPELLER] = ncrf_bilstm_units(&model->recurrent.speller);
    sizes[SPELLER_ROWS] = 2 * (sizes[LETTER] + sizes[SPELLER] + 1);
    sizes[SPELLER_GATES] = 4 * sizes[SPELLER];
    sizes[TOKEN] = sizes[EMBEDDING] + 2 * sizes[SPELLER];
    NCRF_TRY(ncrf_check_size("the number of letters", sizes[ALPHABET], UINT32_MAX, err));
    NCRF_TRY(ncrf_check_size("the embedding size", sizes[EMBEDDING], NCRF_MAX_WIDTH, err));
    NCRF_TRY(ncrf_check_size("the character size", sizes[LETTER], NCRF_MAX_WIDTH, err));
    NCRF_TRY(ncrf_check_size("the character hidden size", sizes[SPELLER], NCRF_MAX_WIDTH, err));
    return ncrf_check_size("the hidden size", sizes[HIDDEN], NCRF_MAX_WIDTH, err);
}

static ncrf_status measure_characters(const ncrf_model *model, size_t sizes[NCRF_SIZES],
                                      ncrf_error *err)
{
    sizes[HIDDEN] = model->encoder.input.cols;
    sizes[WINDOWED] = model->encoder.input.rows;
    NCRF_TRY(measure_token(model, sizes, err));
    return ncrf_check_window(sizes[WINDOWED], sizes[TOKEN], &sizes[WINDOW], err);
}

static ncrf_status measure_lstm(const ncrf_model *model, size_t sizes[NCRF_SIZES], ncrf_error *err)
{
    sizes[HIDDEN] = ncrf_bilstm_units(&model->recurrent.reader);
    NCRF_TRY(measure_token(model, sizes, err));
    sizes[READER_ROWS] = 2 * (sizes[TOKEN] + sizes[HIDDEN] + 1);
    sizes[READER_GATES] = 4 * sizes[HIDDEN];
    sizes[BOTH_WAYS] = 2 * sizes[HIDDEN];
    return NCRF_OK;
}

static const ncrf_vocab_part vocabs[] = {{NCRF_PART(recurrent.alphabet)}, {0}};

const ncrf_model_layout ncrf_characters_layout = {
    vocabs,
    (const ncrf_matrix_part[]){
        {NCRF_PART(encoder.word_embeddings), NCRF_SIZE_WORDS, EMBEDDING, NCRF_WEIGHTS(INT8)},
        {NCRF_PART(recurrent.letters), ALPHABET, LETTER, NCRF_WEIGHTS(F32)},
        {NCRF_PART(recurrent.speller), SPELLER_ROWS, SPELLER_GATES, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.input), WINDOWED, HIDDEN, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.edge), NCRF_SIZE_ONE, TOKEN, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.bias), NCRF_SIZE_ONE, HIDDEN, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.output), HIDDEN, NCRF_SIZE_TAGS, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.output_bias), NCRF_SIZE_ONE, NCRF_SIZE_TAGS, NCRF_WEIGHTS(F32)},
        {0},
    },
    (const ncrf_stated_size[]){
        {"window", WINDOW},
        {"embedding_size", EMBEDDING},
        {"character_size", LETTER},
        {"character_hidden_size", SPELLER},
        {"hidden_size", HIDDEN},
        {0},
    },
    measure_characters,
};

const ncrf_model_layout ncrf_lstm_layout = {
    vocabs,
    (const ncrf_matrix_part[]){
        {NCRF_PART(encoder.word_embeddings), NCRF_SIZE_WORDS, EMBEDDING, NCRF_WEIGHTS(INT8)},
        {NCRF_PART(recurrent.letters), ALPHABET, LETTER, NCRF_WEIGHTS(F32)},
        {NCRF_PART(recurrent.speller), SPELLER_ROWS, SPELLER_GATES, NCRF_WEIGHTS(F32)},
        {NCRF_PART(recurrent.reader), READER_ROWS, READER_GATES, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.output), BOTH_WAYS, NCRF_SIZE_TAGS, NCRF_WEIGHTS(F32)},
        {NCRF_PART(encoder.output_bias), NCRF_SIZE_ONE, NCRF_SIZE_TAGS, NCRF_WEIGHTS(F32)},
        {0},
    },
    (const ncrf_stated_size[]){
        {"embedding_size", EMBEDDING},
        {"character_size", LETTER},
        {"character_hidden_size", SPELLER},
        {"hidden_size", HIDDEN},
        {0},
    },
    measure_lstm,
};
