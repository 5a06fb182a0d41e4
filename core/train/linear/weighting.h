/* The weighted CRF of Sokolovska (2011): a sentence x, seen N_x times, weighs q(x) / N_x. */
#ifndef NCRF_TRAIN_LINEAR_WEIGHTING_H
#define NCRF_TRAIN_LINEAR_WEIGHTING_H

#include "train/data/dataset.h"

/* Writes a weight for each sentence of train; their mean is 1. q comes from the file that the
 * setting `marginal_file` names, or else from the n-grams of train and of the unlabeled text, which
 * the model's tokenizer cuts. */
ncrf_status ncrf_weigh_sentences(ncrf_run *run, const ncrf_dataset *data, const ncrf_model *model,
                                 size_t columns, double *weights, ncrf_error *err);

#endif
