/* Strings with counts. */
#ifndef NCRF_TRAIN_DATA_TALLY_H
#define NCRF_TRAIN_DATA_TALLY_H

#include "text/vocab.h"

/* Starts zeroed. */
typedef struct {
    ncrf_vocab strings;
    NCRF_ARRAY(uint64_t) counts;
} ncrf_tally;

/* The string's id, or NCRF_NONE without memory. */
uint32_t ncrf_tally_add(ncrf_tally *tally, ncrf_str text, uint64_t count);
/* The same for a token, which is counted under its normal spelling. */
uint32_t ncrf_tally_add_form(ncrf_tally *tally, ncrf_str token, uint64_t count);
void ncrf_tally_free(ncrf_tally *tally);

/* Adds the strings counted at least `min_count` times to `vocab`, commonest first and then in byte
 * order, until it holds `limit`. False without memory. */
bool ncrf_tally_take(const ncrf_tally *tally, uint64_t min_count, size_t limit, ncrf_vocab *vocab);

#endif
