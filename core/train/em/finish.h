/* What follows the epochs. */
#ifndef NCRF_TRAIN_EM_FINISH_H
#define NCRF_TRAIN_EM_FINISH_H

#include "train/em/trainer.h"

/* Fits the decoder to the encoder that was kept, adds the marks that it never saw, rounds the model
 * as a snapshot holds it, and then chooses λ and the temperature on dev. */
ncrf_status ncrf_finish(ncrf_trainer *trainer, ncrf_error *err);

#endif
