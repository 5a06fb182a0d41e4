/* Tags the unlabeled sample, so that it can be trained on as labeled text is. */
#ifndef NCRF_TRAIN_TEACH_H
#define NCRF_TRAIN_TEACH_H

#include "train/trainer.h"

/* With the model as it has inherited it, which holds the model to what its parent knew. Words that
 * the parent gets wrong in train are left untagged, since those are what is to change. */
ncrf_status ncrf_teach_by_parent(ncrf_trainer *trainer, ncrf_error *err);

#endif
