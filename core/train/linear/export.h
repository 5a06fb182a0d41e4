/* Turns a trained θ into a model. */
#ifndef NCRF_TRAIN_LINEAR_EXPORT_H
#define NCRF_TRAIN_LINEAR_EXPORT_H

#include "train/linear/basis.h"

ncrf_status ncrf_linear_export(const ncrf_train_options *options, const ncrf_dataset *data,
                               const ncrf_basis *basis, const float *theta, ncrf_model *model,
                               ncrf_error *err);

#endif
