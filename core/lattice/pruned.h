/* One step of forward-backward in a pruned lattice. `alpha` is that of the position before. */
#ifndef NCRF_LATTICE_PRUNED_H
#define NCRF_LATTICE_PRUNED_H

#include "lattice/lattice.h"

/* next = α · M */
void ncrf_pruned_forward(const ncrf_lattice *lattice, const double *alpha, double *next);

/* β = M · ahead. Adds each transition's expected count to `uses`, unless that is NULL. */
void ncrf_pruned_backward(const ncrf_lattice *lattice, const double *alpha, const double *ahead,
                          double *beta, float *uses);

#endif
