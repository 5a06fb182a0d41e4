/* A published model as training needs it: to continue from, or to compare with. */
#ifndef NCRF_TRAIN_JUDGE_STORED_H
#define NCRF_TRAIN_JUDGE_STORED_H

#include "infer/tagger.h"

/* Starts zeroed, and needs ncrf_stored_close whatever happens. */
typedef struct {
    ncrf_tagger *tagger;
    ncrf_model model;
} ncrf_stored;

/* `path` is DIR/NAME, for the version that would be served, or DIR/NAME/VERSION. */
ncrf_status ncrf_stored_open(ncrf_stored *stored, const char *path, ncrf_error *err);
void ncrf_stored_close(ncrf_stored *stored);

#endif
