/* What a snapshot holds, as tables: one for the parts of every model, and one for each kind of
 * encoder. weights.c stores, loads and checks a model by them, and manifest.c describes it. */
#ifndef NCRF_MODEL_LAYOUT_H
#define NCRF_MODEL_LAYOUT_H

#include "model/model.h"
#include "model/tensors.h"

/* The sizes that shapes are made of. */
enum {
    NCRF_SIZE_ONE,
    NCRF_SIZE_TAGS,          /* L */
    NCRF_SIZE_TAGS_AND_ENDS, /* L + 2 */
    NCRF_SIZE_WORDS,
    NCRF_SIZE_LABELED_WORDS,
    NCRF_SIZE_FORMS,
    NCRF_SIZE_FINGERPRINTS,
    NCRF_SIZE_TOKENIZER_ROWS,
    NCRF_SIZE_TOKENIZER_ROW,
    NCRF_SIZE_ATOM_KINDS,
    NCRF_SIZE_OWN, /* Each kind numbers its own from here. */
    NCRF_SIZES = 32
};

typedef struct {
    const char *name;
    size_t offset;
    bool optional; /* Left out of the file when it is empty. */
} ncrf_vocab_part;

typedef struct {
    const char *name;
    size_t offset;
    unsigned rows, cols;
    ncrf_storage storage;
    float min, max;
    float negligible; /* Rounding turns a positive value below this into 0. */
    bool optional;    /* Left out of the file when it has no rows. */
} ncrf_matrix_part;

/* A part's name in the file is its field's, so renaming a field changes the format. */
#define NCRF_PART(field) .name = #field, .offset = offsetof(ncrf_model, field)
/* Far beyond what training gives, yet no score computed from such values overflows a float. */
#define NCRF_WEIGHTS(type) .storage = NCRF_STORAGE_##type, .min = -1e6F, .max = 1e6F

/* A member of the manifest's "encoder". */
typedef struct {
    const char *key;
    unsigned size;
} ncrf_stated_size;

/* Each list ends with {0}. */
typedef struct {
    const ncrf_vocab_part *vocabs;
    const ncrf_matrix_part *matrices;
    const ncrf_stated_size *stated;
    /* Sets its own sizes, and checks them and whatever else a table cannot. The shapes have not
     * been checked yet. May be NULL. */
    ncrf_status (*measure)(const ncrf_model *model, size_t sizes[NCRF_SIZES], ncrf_error *err);
} ncrf_model_layout;

extern const ncrf_model_layout ncrf_shared_layout, ncrf_window_layout, ncrf_characters_layout,
    ncrf_lstm_layout, ncrf_linear_layout;

const ncrf_model_layout *ncrf_layout_of(ncrf_encoder_kind kind);

/* Sets and checks the shared sizes, and then those of the model's kind. */
ncrf_status ncrf_layout_measure(const ncrf_model *model, size_t sizes[NCRF_SIZES], ncrf_error *err);

/* For a `measure`: a size must be from 1 to `max`. */
ncrf_status ncrf_check_size(const char *what, size_t size, size_t max, ncrf_error *err);
/* Likewise: `windowed` must be an odd number of `each`, which is above 0. Gives that number. */
ncrf_status ncrf_check_window(size_t windowed, size_t each, size_t *window, ncrf_error *err);

#endif
