/* The gate: keeps a model from replacing a better one. */
#ifndef NCRF_TRAIN_JUDGE_GATE_H
#define NCRF_TRAIN_JUDGE_GATE_H

#include "train/data/dataset.h"

/* Compares the candidate with the version that the run's name would serve now. If there is one,
 * *findings is a new object for the manifest, with "passed" and "reason"; otherwise it is NULL. */
ncrf_status ncrf_gate_judge(const ncrf_run *run, const ncrf_dataset *data,
                            const ncrf_tagger *candidate, json_t **findings, ncrf_error *err);

#endif
