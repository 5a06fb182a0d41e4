/* The back end that the others must agree with: the equations of compiled.h in plain loops, with
 * no compiled forms, and the lattice's own Viterbi. */
#ifndef NCRF_INFER_REFERENCE_H
#define NCRF_INFER_REFERENCE_H

#include "infer/compiled.h"

/* φ + d for one sentence, length × L. Adds the tokens of unlabeled words to *unknown. */
ncrf_status ncrf_reference_emissions(const ncrf_compiled *compiled, const ncrf_str *tokens,
                                     size_t length, float *emissions, size_t *unknown,
                                     ncrf_error *err);

ncrf_status ncrf_reference_tag(const ncrf_compiled *compiled, ncrf_work *work,
                               const ncrf_batch *batch, ncrf_tag *tags, ncrf_error *err);

#endif
