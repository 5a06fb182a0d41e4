#include "model/weights.h"

#include "model/tensors.h"

/* Far beyond what training gives, yet no score computed from such values overflows a float. */
#define MAX_WEIGHT 1e6F
#define MAX_COUNT 1e15F
/* Expected counts below this are most of the table, and smoothing drowns them. */
#define MIN_EXPECTED_COUNT 0.02F

/* The sizes that shapes are made of. model.h explains E, D, H, W and L. */
typedef enum {
    ONE,
    TAGS,          /* L */
    TAGS_AND_ENDS, /* L + 2 */
    WORDS,
    LABELED_WORDS,
    FEATURES,
    CONTEXT_COLUMNS,
    EMBEDDING, /* E */
    VECTOR,    /* D */
    BASIS,     /* D - 1 */
    INPUTS,    /* 2E + D */
    HIDDEN,    /* H */
    WINDOWED,  /* WH */
    LAYER_ROWS,
    FINGERPRINTS,
    CASES,
    TOKENIZER_ROWS,
    TOKENIZER_ROW,
    ATOM_KINDS,
    DIMENSIONS
} dimension;

typedef struct {
    const char *name;
    size_t offset;
    bool optional; /* Left out of the file when it is empty. */
} vocab_part;

typedef struct {
    const char *name;
    size_t offset;
    dimension rows, cols;
    ncrf_storage storage;
    float min, max;
    float negligible; /* Rounding turns a positive value below this into 0. */
    bool optional;    /* Left out of the file when it has no rows. */
} matrix_part;

/* A part's name in the file is its field's, so renaming a field changes the format. */
#define PART(field) .name = #field, .offset = offsetof(ncrf_model, field)
#define WEIGHTS(type) .storage = NCRF_STORAGE_##type, .min = -MAX_WEIGHT, .max = MAX_WEIGHT
#define COUNTS .storage = NCRF_STORAGE_SPARSE, .min = 0, .max = MAX_COUNT

static const vocab_part vocabs[] = {
    {PART(tags)},
    {PART(words)},
    {PART(features)},
    {PART(forms)},
    {PART(contexts)},
    {PART(tokenizer.dictionary), .optional = true},
    {PART(tokenizer.openers), .optional = true},
    {PART(tokenizer.abbreviations), .optional = true},
    {PART(tokenizer.splits), .optional = true},
};

static const matrix_part matrices[] = {
    {PART(encoder.word_embeddings), LABELED_WORDS, EMBEDDING, WEIGHTS(INT8)},
    {PART(encoder.feature_embeddings), FEATURES, EMBEDDING, WEIGHTS(INT8)},
    {PART(encoder.vectors), WORDS, VECTOR, WEIGHTS(INT8)},
    {PART(encoder.input), INPUTS, WINDOWED, WEIGHTS(F32)},
    {PART(encoder.edge), ONE, WINDOWED, WEIGHTS(F32)},
    {PART(encoder.bias), CASES, HIDDEN, WEIGHTS(F32)},
    {PART(encoder.layers), LAYER_ROWS, HIDDEN, WEIGHTS(F32), .optional = true},
    {PART(encoder.output), HIDDEN, TAGS, WEIGHTS(F32)},
    {PART(encoder.output_bias), ONE, TAGS, WEIGHTS(F32)},
    {PART(transitions), TAGS_AND_ENDS, TAGS, WEIGHTS(F32)},
    {PART(temperature), ONE, ONE, NCRF_STORAGE_F32, .min = 0.05F, .max = 20, .optional = true},
    {PART(decoder.labeled), LABELED_WORDS, TAGS, COUNTS},
    {PART(decoder.expected), WORDS, TAGS, COUNTS, .negligible = MIN_EXPECTED_COUNT},
    {PART(projection), CONTEXT_COLUMNS, BASIS, WEIGHTS(INT8)},
    {PART(fingerprints), FINGERPRINTS, ONE, NCRF_STORAGE_F32, .max = 1 << 24, .optional = true},
    {PART(tokenizer.weights), TOKENIZER_ROWS, TOKENIZER_ROW, NCRF_STORAGE_INT8,
     .min = -NCRF_TOKENIZER_MAX_WEIGHT, .max = NCRF_TOKENIZER_MAX_WEIGHT, .optional = true},
    {PART(tokenizer.unspaced), ONE, ONE, NCRF_STORAGE_F32, .max = 1, .optional = true},
    {PART(tokenizer.spans_space), ATOM_KINDS, ATOM_KINDS, NCRF_STORAGE_F32, .max = 1,
     .optional = true},
};

static const void *part_of(const ncrf_model *model, size_t offset)
{
    return (const char *)model + offset;
}

static void *writable_part_of(ncrf_model *model, size_t offset)
{
    return (char *)model + offset;
}

static void measure(const ncrf_model *model, size_t sizes[DIMENSIONS])
{
    const ncrf_encoder *encoder = &model->encoder;
    sizes[ONE] = 1;
    sizes[TAGS] = model->tags.count;
    sizes[TAGS_AND_ENDS] = sizes[TAGS] + 2;
    sizes[WORDS] = model->words.count;
    sizes[LABELED_WORDS] = encoder->word_embeddings.rows;
    sizes[FEATURES] = model->features.count;
    sizes[CONTEXT_COLUMNS] = model->projection.rows;
    sizes[EMBEDDING] = encoder->word_embeddings.cols;
    sizes[VECTOR] = encoder->vectors.cols;
    sizes[BASIS] = sizes[VECTOR] - 1;
    sizes[INPUTS] = 2 * sizes[EMBEDDING] + sizes[VECTOR];
    sizes[HIDDEN] = encoder->bias.cols;
    sizes[WINDOWED] = encoder->input.cols;
    sizes[LAYER_ROWS] =
        ncrf_min(ncrf_encoder_depth(encoder), NCRF_MAX_LAYERS) * (3 * sizes[HIDDEN] + 1);
    sizes[FINGERPRINTS] = model->fingerprints.rows;
    sizes[CASES] = NCRF_SENTENCE_CASES;
    sizes[TOKENIZER_ROWS] = model->tokenizer.weights.rows;
    sizes[TOKENIZER_ROW] = NCRF_TOKENIZER_ROW;
    sizes[ATOM_KINDS] = NCRF_TOKENIZER_KINDS;
}

static ncrf_status check_size(const char *what, size_t size, size_t max, ncrf_error *err)
{
    if (size >= 1 && size <= max)
        return NCRF_OK;
    return ncrf_fail(err, NCRF_ERR_DAMAGED, "%s is %zu, and must be from 1 to %zu", what, size,
                     max);
}

static ncrf_status check_sizes(const size_t sizes[DIMENSIONS], ncrf_error *err)
{
    NCRF_TRY(check_size("the number of tags", sizes[TAGS], NCRF_MAX_TAGS, err));
    NCRF_TRY(check_size("the number of labeled words", sizes[LABELED_WORDS], sizes[WORDS], err));
    NCRF_TRY(check_size("the embedding size", sizes[EMBEDDING], NCRF_MAX_WIDTH, err));
    NCRF_TRY(check_size("the vector size", sizes[VECTOR], NCRF_MAX_WIDTH, err));
    NCRF_TRY(check_size("the hidden size", sizes[HIDDEN], NCRF_MAX_WIDTH, err));
    size_t window = sizes[WINDOWED] / sizes[HIDDEN];
    if (window * sizes[HIDDEN] != sizes[WINDOWED] || window % 2 == 0)
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "the window is not an odd number of words");
    return check_size("the window", window, NCRF_MAX_WINDOW, err);
}

static ncrf_status check_matrix(const matrix_part *part, const ncrf_matrix *matrix,
                                const size_t sizes[DIMENSIONS], ncrf_error *err)
{
    if (part->optional && matrix->rows == 0)
        return NCRF_OK;
    if (matrix->rows != sizes[part->rows] || matrix->cols != sizes[part->cols])
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "%s is %zu by %zu, and must be %zu by %zu",
                         part->name, matrix->rows, matrix->cols, sizes[part->rows],
                         sizes[part->cols]);
    /* Counted without a branch, so that the loop vectorizes. NaN passes neither comparison. */
    size_t passed = 0;
    for (size_t i = 0; i < ncrf_matrix_size(matrix); i++)
        passed += (unsigned)(matrix->values[i] >= part->min) + (matrix->values[i] <= part->max);
    if (passed != 2 * ncrf_matrix_size(matrix))
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "%s has a value that is not a number from %g to %g",
                         part->name, part->min, part->max);
    return NCRF_OK;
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

static ncrf_status check_model(const ncrf_model *model, ncrf_error *err)
{
    size_t sizes[DIMENSIONS];
    measure(model, sizes);
    NCRF_TRY(check_sizes(sizes, err));
    if (ncrf_vocab_get(&model->words, 0).size != 0)
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "word 0 is not the unknown word");
    for (size_t i = 0; i < NCRF_COUNT(matrices); i++)
        NCRF_TRY(check_matrix(&matrices[i], part_of(model, matrices[i].offset), sizes, err));
    return check_tokenizer(&model->tokenizer, err);
}

void ncrf_weights_round(ncrf_model *model)
{
    for (const matrix_part *part = matrices; part < matrices + NCRF_COUNT(matrices); part++) {
        ncrf_matrix *matrix = writable_part_of(model, part->offset);
        for (size_t i = 0; part->negligible > 0 && i < ncrf_matrix_size(matrix); i++)
            if (matrix->values[i] > 0 && matrix->values[i] < part->negligible)
                matrix->values[i] = 0;
        ncrf_tensors_round(matrix, part->storage);
    }
}

static ncrf_status check_sparse_sizes(const ncrf_model *model, size_t file_size, ncrf_error *err)
{
    for (const matrix_part *part = matrices; part < matrices + NCRF_COUNT(matrices); part++) {
        const ncrf_matrix *matrix = part_of(model, part->offset);
        if (part->storage == NCRF_STORAGE_SPARSE &&
            !ncrf_tensors_sparse_fits(matrix->rows, matrix->cols, file_size))
            return ncrf_fail(err, NCRF_ERR_LIMIT,
                             "%zu words by %zu tags are too many to store; lower max_words",
                             matrix->rows, matrix->cols);
    }
    return NCRF_OK;
}

ncrf_status ncrf_weights_encode(const ncrf_model *model, ncrf_buffer *file, ncrf_error *err)
{
    NCRF_TRY(check_model(model, err));
    ncrf_safetensors_writer writer = {0};
    for (const vocab_part *part = vocabs; part < vocabs + NCRF_COUNT(vocabs); part++) {
        const ncrf_vocab *vocab = part_of(model, part->offset);
        if (!part->optional || vocab->count > 0)
            ncrf_tensors_put_vocab(&writer, part->name, vocab);
    }
    for (const matrix_part *part = matrices; part < matrices + NCRF_COUNT(matrices); part++) {
        const ncrf_matrix *matrix = part_of(model, part->offset);
        if (!part->optional || matrix->rows > 0)
            ncrf_tensors_put_matrix(&writer, part->name, matrix, part->storage);
    }
    ncrf_status status = ncrf_safetensors_build(&writer, file, err);
    ncrf_safetensors_writer_free(&writer);
    return status == NCRF_OK ? check_sparse_sizes(model, file->size, err) : status;
}

static ncrf_status get_parts(ncrf_safetensors_reader *reader, ncrf_model *model, ncrf_error *err)
{
    for (const vocab_part *part = vocabs; part < vocabs + NCRF_COUNT(vocabs); part++)
        if (!part->optional || ncrf_safetensors_has(reader, part->name))
            NCRF_TRY(ncrf_tensors_get_vocab(reader, part->name,
                                            writable_part_of(model, part->offset), err));
    for (const matrix_part *part = matrices; part < matrices + NCRF_COUNT(matrices); part++)
        if (!part->optional || ncrf_safetensors_has(reader, part->name))
            NCRF_TRY(ncrf_tensors_get_matrix(reader, part->name, part->storage, &model->arena,
                                             writable_part_of(model, part->offset), err));
    if (ncrf_safetensors_left(reader) > 0)
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "it has tensors that are no part of the model");
    return NCRF_OK;
}

ncrf_status ncrf_weights_decode(ncrf_str file, ncrf_model *model, ncrf_error *err)
{
    ncrf_safetensors_reader reader = {0};
    ncrf_status status = ncrf_safetensors_open(&reader, file, err);
    if (status == NCRF_OK)
        status = get_parts(&reader, model, err);
    ncrf_safetensors_close(&reader);
    return status == NCRF_OK ? check_model(model, err) : status;
}
