/* The tuned CPU back end. */
#ifndef NCRF_INFER_CPU_H
#define NCRF_INFER_CPU_H

#include "infer/cpu/kernels.h"
#include "infer/tagger.h"

/* The kernel that `backend` names, or the widest that this CPU runs if it names none. NULL if the
 * CPU cannot run the one named. */
const ncrf_kernels *ncrf_cpu_kernels(ncrf_backend backend);

ncrf_status ncrf_cpu_tag(const ncrf_compiled *compiled, const ncrf_kernels *kernels,
                         ncrf_work *work, const ncrf_batch *batch, ncrf_tag *tags, ncrf_error *err);

#endif
