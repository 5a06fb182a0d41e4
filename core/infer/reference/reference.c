#include "infer/reference/reference.h"

#include <stdlib.h>

#include "infer/work.h"
#include "lattice/lattice.h"

/* `rows` are those of the token's window, in order. */
static void score_token(const ncrf_compiled *compiled, const int16_t *const *rows,
                        const int16_t *bias, float *scores)
{
    int32_t hidden[NCRF_MAX_WIDTH];
    for (size_t j = 0; j < compiled->hidden; j++) {
        int32_t sum = bias[j];
        for (size_t w = 0; w < compiled->window; w++)
            sum += rows[w][w * compiled->hidden + j];
        hidden[j] = sum > 0 ? sum : 0;
    }
    const int16_t *decoder = rows[compiled->window / 2] + compiled->window * compiled->hidden;
    for (size_t y = 0; y < compiled->tags.count; y++) {
        int32_t sum = 0;
        for (size_t j = 0; j < compiled->hidden; j++)
            sum += hidden[j] * compiled->output[(j / 2 * compiled->tag_stride + y) * 2 + j % 2];
        int32_t score = (sum >> compiled->shift) + compiled->output_bias[y] + decoder[y];
        scores[y] = (float)score * compiled->unit;
    }
}

ncrf_status ncrf_reference_emissions(const ncrf_compiled *compiled, const ncrf_str *tokens,
                                     size_t length, float *emissions, size_t *unknown,
                                     ncrf_error *err)
{
    const size_t W = compiled->window;
    int16_t *ring = calloc(W * compiled->row_size, sizeof *ring); /* The last W tokens' rows. */
    if (!ring)
        return ncrf_fail_memory(err);
    const int16_t *bias = compiled->bias + ncrf_sentence_case(tokens, length) * compiled->hidden;
    const int16_t *rows[NCRF_MAX_WINDOW];
    for (size_t w = 0; w < NCRF_MAX_WINDOW; w++)
        rows[w] = compiled->edge_row;

    for (size_t next = 0; next < length + W / 2; next++) {
        memmove(rows, rows + 1, (W - 1) * sizeof *rows);
        rows[W - 1] = compiled->edge_row;
        if (next < length) {
            int16_t *row = ring + next % W * compiled->row_size;
            *unknown += (ncrf_compiled_row(compiled, tokens[next], row) & NCRF_FORM_UNLABELED) != 0;
            rows[W - 1] = row;
        }
        if (next >= W / 2)
            score_token(compiled, rows, bias, emissions + (next - W / 2) * compiled->tags.count);
    }
    free(ring);
    return NCRF_OK;
}

static ncrf_status tag_sentence(const ncrf_compiled *compiled, ncrf_lattice *lattice,
                                const ncrf_str *tokens, size_t length, ncrf_tag *tags,
                                size_t *unknown, ncrf_error *err)
{
    float *emissions = calloc(length, compiled->tags.count * sizeof *emissions);
    if (!emissions)
        return ncrf_fail_memory(err);
    ncrf_status status =
        ncrf_reference_emissions(compiled, tokens, length, emissions, unknown, err);
    if (status == NCRF_OK)
        status = ncrf_lattice_viterbi(lattice, emissions, length, tags, err);
    free(emissions);
    return status;
}

ncrf_status ncrf_reference_tag(const ncrf_compiled *compiled, ncrf_work *work,
                               const ncrf_batch *batch, ncrf_tag *tags, ncrf_error *err)
{
    ncrf_lattice lattice = {0};
    ncrf_status status =
        ncrf_lattice_prepare(&lattice, compiled->lattice_transitions, compiled->tags.count, err);
    for (size_t s = 0; s < batch->sentences && status == NCRF_OK; s++) {
        size_t start = batch->starts[s];
        size_t length = batch->starts[s + 1] - start;
        if (length > 0)
            status = tag_sentence(compiled, &lattice, batch->tokens + start, length, tags + start,
                                  &work->unknown_tokens, err);
    }
    ncrf_lattice_free(&lattice);
    return status;
}
