/* A linear CRF in a snapshot. Its tables hold indices, so each one is checked. */
#include "model/layout.h"

enum {
    TWO = NCRF_SIZE_OWN,
    THREE,
    COLUMNS,
    FEATURES,
    TAG_WEIGHTS,
    PAIR_WEIGHTS
};

/* Whether the first `columns` of each row are whole numbers below `limit`. */
static bool holds_indices(const ncrf_matrix *matrix, size_t columns, size_t limit)
{
    for (size_t row = 0; row < matrix->rows; row++) {
        for (size_t c = 0; c < columns; c++) {
            const double value = c < matrix->cols ? ncrf_row(matrix, row)[c] : -1;
            if (!(value >= 0 && value < (double)limit) || (double)(size_t)value < value)
                return false;
        }
    }
    return true;
}

static size_t column_sum(const ncrf_matrix *matrix, size_t column)
{
    size_t sum = 0;
    for (size_t row = 0; row < matrix->rows; row++)
        sum += (size_t)ncrf_row(matrix, row)[column];
    return sum;
}

static ncrf_status measure(const ncrf_model *model, size_t sizes[NCRF_SIZES], ncrf_error *err)
{
    const ncrf_linear *linear = &model->linear;
    const size_t L = model->tags.count;
    if (linear->template.rows != 1 ||
        !holds_indices(&linear->template, 1, NCRF_FEATURES_BARE + 1) ||
        !holds_indices(&linear->template, 2, NCRF_MAX_COLUMNS + 1))
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "linear.template is none that is known");
    if (!holds_indices(&linear->tags, 1, L) || !holds_indices(&linear->pairs, 2, L))
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "a weight is for a tag that the model lacks");
    if (!holds_indices(&linear->sizes, 2, L * L + 1) ||
        column_sum(&linear->sizes, 0) != linear->tags.rows ||
        column_sum(&linear->sizes, 1) != linear->pairs.rows)
        return ncrf_fail(err, NCRF_ERR_DAMAGED, "linear.sizes does not count the weights");
    sizes[TWO] = 2;
    sizes[THREE] = 3;
    sizes[COLUMNS] = (size_t)linear->template.values[1];
    sizes[FEATURES] = model->features.count;
    sizes[TAG_WEIGHTS] = linear->tags.rows;
    sizes[PAIR_WEIGHTS] = linear->pairs.rows;
    return ncrf_check_size("the number of columns", sizes[COLUMNS], NCRF_MAX_COLUMNS, err);
}

const ncrf_model_layout ncrf_linear_layout = {
    (const ncrf_vocab_part[]){{NCRF_PART(features)}, {0}},
    (const ncrf_matrix_part[]){
        {NCRF_PART(linear.template), NCRF_SIZE_ONE, TWO, NCRF_WEIGHTS(F32)},
        {NCRF_PART(linear.sizes), FEATURES, TWO, NCRF_STORAGE_F32, .max = 1 << 24},
        {NCRF_PART(linear.tags), TAG_WEIGHTS, TWO, NCRF_WEIGHTS(F32)},
        {NCRF_PART(linear.pairs), PAIR_WEIGHTS, THREE, NCRF_WEIGHTS(F32), .optional = true},
        {0},
    },
    (const ncrf_stated_size[]){
        {"columns", COLUMNS},
        {"features", FEATURES},
        {"tag_weights", TAG_WEIGHTS},
        {"pair_weights", PAIR_WEIGHTS},
        {0},
    },
    measure,
};
