/* Counts of 64-bit keys, in slots of 12 bytes. A tally takes several times that for each string,
 * and a pool of sentences has tens of millions of n-grams. */
#ifndef NCRF_TRAIN_DATA_COUNTER_H
#define NCRF_TRAIN_DATA_COUNTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. A slot whose count is 0 is free. */
typedef struct {
    uint64_t *keys;
    uint32_t *counts;
    size_t size, slots;
    uint64_t seed; /* Random, so that chosen keys cannot be made to collide. */
} ncrf_counter;

/* Adds one, and gives the new count, which stops at UINT32_MAX. Gives 0 without memory. */
uint32_t ncrf_counter_add(ncrf_counter *counter, uint64_t key);
uint32_t ncrf_counter_get(const ncrf_counter *counter, uint64_t key);
void ncrf_counter_free(ncrf_counter *counter); /* Leaves it zeroed. */

#endif
