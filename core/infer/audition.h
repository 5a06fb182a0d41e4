/* What a GPU must show before it serves a model. */
#ifndef NCRF_INFER_AUDITION_H
#define NCRF_INFER_AUDITION_H

#include <jansson.h>

#include "infer/cuda/cuda.h"

/* Fails unless the GPU gives the CPU's tags and confidences, bit for bit, for the canaries taken as
 * one batch. The CPU must have reproduced them. */
ncrf_status ncrf_audition(const ncrf_compiled *compiled, const ncrf_factors *factors,
                          ncrf_cuda *cuda, const json_t *canaries, ncrf_error *err);

#endif
