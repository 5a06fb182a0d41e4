/* Minimizes a smooth convex function by L-BFGS (Nocedal, 1980). */
#ifndef NCRF_TRAIN_LINEAR_LBFGS_H
#define NCRF_TRAIN_LINEAR_LBFGS_H

#include "base/error.h"

typedef struct {
    size_t size;
    ncrf_status (*evaluate)(void *context, const float *x, double *value, float *gradient,
                            ncrf_error *err);
    /* Called after each iteration with its number, from 1. */
    ncrf_status (*report)(void *context, size_t iteration, double value, ncrf_error *err);
    void *context;
    const float *scales; /* A guess at the inverse Hessian's diagonal, up to a factor. */
    size_t max_iterations;
    double tolerance; /* It stops once five iterations gain less than this share of the value. */
} ncrf_lbfgs;

/* Moves `x` from where it starts to the minimum. */
ncrf_status ncrf_lbfgs_minimize(const ncrf_lbfgs *problem, float *x, ncrf_error *err);

double ncrf_dot(const float *a, const float *b, size_t count);

#endif
