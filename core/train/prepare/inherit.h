/* Continuing from a parent model. */
#ifndef NCRF_TRAIN_PREPARE_INHERIT_H
#define NCRF_TRAIN_PREPARE_INHERIT_H

#include "model/train_options.h"

/* The parent's sizes and decoder, and a gentler pace. */
void ncrf_inherit_options(const ncrf_model *parent, ncrf_train_options *options);

/* Copies the parent's weights and adds its counts to a fresh model that has all the parent's tags,
 * words and features, and maybe more. The model then tags as the parent does, but for the words
 * that have gained a vector. */
void ncrf_inherit_weights(const ncrf_model *parent, ncrf_model *model);

#endif
