/* What a linear CRF minimizes: -Σ_i w_i log P(y_i | x_i) + ρ‖θ‖². */
#ifndef NCRF_TRAIN_LINEAR_OBJECTIVE_H
#define NCRF_TRAIN_LINEAR_OBJECTIVE_H

#include "train/linear/basis.h"

/* The caller sets the first five members and zeroes the rest. */
typedef struct {
    ncrf_run *run;
    const ncrf_basis *basis;
    const ncrf_corpus *corpus;
    const double *weights; /* w, for each sentence. */
    double rho;

    float *observed; /* How often the known paths use each weight, times w. */
    struct ncrf_objective_shard *shards;
    size_t shard_count, rounds, round;
    bool observing;
    ncrf_linear_table table;
    ncrf_arena arena;
} ncrf_objective;

/* Free it whatever the result. */
ncrf_status ncrf_objective_init(ncrf_objective *objective, ncrf_error *err);
void ncrf_objective_free(ncrf_objective *objective);

/* The same number of threads gives the same bits. *value is INFINITY where θ is too extreme. */
ncrf_status ncrf_objective_evaluate(ncrf_objective *objective, const float *theta, double *value,
                                    float *gradient, ncrf_error *err);

#endif
