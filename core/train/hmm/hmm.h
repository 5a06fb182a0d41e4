/* A hidden Markov model is the model with no encoder: φ = 0, ψ = log P(y | y'), and the generative
 * decoder's d = log θ(x | y). */
#ifndef NCRF_TRAIN_HMM_HMM_H
#define NCRF_TRAIN_HMM_HMM_H

#include "train/em/trainer.h"

/* Sets ψ from the labeled counts, which the decoder has already. If there is an unlabeled sample,
 * then adds its expected counts by Baum-Welch, and keeps the iteration that is best on dev. */
ncrf_status ncrf_hmm_estimate(ncrf_trainer *trainer, ncrf_outcome *outcome, ncrf_error *err);

#endif
