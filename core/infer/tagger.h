/* What our own programs need of a tagger, beyond the installed API. */
#ifndef NCRF_INFER_TAGGER_H
#define NCRF_INFER_TAGGER_H

#include <jansson.h>
#include <stdbool.h>

#include "infer/compiled.h"

#define NCRF_BACKEND_CHOICES "auto|cuda|cpu|reference|avx512|avx2|portable"
typedef enum {
    NCRF_BACKEND_AUTO,
    NCRF_BACKEND_CUDA,
    NCRF_BACKEND_CPU,
    NCRF_BACKEND_REFERENCE,
    /* The CPU back end, held to one kernel. */
    NCRF_BACKEND_AVX512,
    NCRF_BACKEND_AVX2,
    NCRF_BACKEND_PORTABLE
} ncrf_backend;

/* Fails, with the cause, if this build or this machine cannot run the back end. */
ncrf_status ncrf_backend_check(ncrf_backend backend, ncrf_error *err);

/* Verifies the snapshot in `dir`, compiles it and reproduces its canaries. */
ncrf_status ncrf_tagger_load(const char *dir, ncrf_backend backend, ncrf_tagger **out,
                             ncrf_error *err);

/* As ncrf_tagger_open. If a newer version was passed over, `skipped` (which may be NULL) says which
 * and why; otherwise its status is NCRF_OK. */
ncrf_status ncrf_tagger_find(const char *model, ncrf_backend backend, ncrf_tagger **out,
                             ncrf_error *skipped, ncrf_error *err);

/* Compiles a model that is in memory. The tagger keeps no pointer into it, and has no manifest. */
ncrf_status ncrf_tagger_compile(const ncrf_model *model, ncrf_backend backend, ncrf_tagger **out,
                                ncrf_error *err);

typedef struct {
    uint32_t version;    /* The folder's name; 0 if that is no version. */
    const char *backend; /* "cpu" or "reference" */
    const char *kernel;  /* "avx512", "avx2", "portable" or "plain" */
    size_t bytes;        /* The memory that its tables take. */
    json_t *manifest;    /* The tagger's own. jansson marks a tree while it dumps or copies it, so
                            do either before threads share the tagger. */
} ncrf_tagger_info;

const ncrf_tagger_info *ncrf_tagger_describe(const ncrf_tagger *tagger);
const ncrf_compiled *ncrf_tagger_compiled(const ncrf_tagger *tagger);

/* Whether the labeled training data held this token's word, in any case and with any digits. */
bool ncrf_tagger_knows(const ncrf_tagger *tagger, ncrf_str token);

/* How many tokens of the last batch that `work` tagged were not known in that sense. */
size_t ncrf_work_unknown_tokens(const ncrf_work *work);

#endif
