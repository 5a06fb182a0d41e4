/* Distillation: larger encoders learn from the labeled text, and tag the unlabeled sample for the
 * model to learn from. It gains most of their accuracy, and serves as fast as before. */
#ifndef NCRF_TRAIN_DISTILL_H
#define NCRF_TRAIN_DISTILL_H

#include "train/trainer.h"

/* Trains options->teachers encoders, and tags the sample with their mean score. Takes the first
 * `share` of the epochs' stage. */
ncrf_status ncrf_teach_by_ensemble(ncrf_trainer *trainer, double share, ncrf_error *err);

#endif
