/* Distillation: larger encoders learn from the labeled text, and tag the unlabeled sample for the
 * model to learn from. It gains most of their accuracy, and serves as fast as before. */
#ifndef NCRF_TRAIN_DISTILL_H
#define NCRF_TRAIN_DISTILL_H

#include "train/trainer.h"

/* Trains student->teachers encoders, and tags the sample with their mean score. Takes the first
 * `share` of the epochs' stage. */
ncrf_status ncrf_teach_by_ensemble(ncrf_trainer *trainer, const ncrf_train_options *student,
                                   double share, ncrf_error *err);

#endif
