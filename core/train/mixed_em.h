/* Mixed EM (Zhang et al., 2017, Algorithm 2), with early stopping on dev. */
#ifndef NCRF_TRAIN_MIXED_EM_H
#define NCRF_TRAIN_MIXED_EM_H

#include "train/trainer.h"

typedef struct {
    size_t epochs, best_epoch;
} ncrf_em_result;

/* Leaves the trainer's model with the best epoch's encoder. */
ncrf_status ncrf_mixed_em(ncrf_trainer *trainer, ncrf_em_result *result, ncrf_error *err);

#endif
