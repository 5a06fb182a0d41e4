/* Pinning, as `ncrf models` and the daemon's routes both do it. It loads models, so it is slow. */
#ifndef NCRF_JOBS_ROLLBACK_H
#define NCRF_JOBS_ROLLBACK_H

#include <jansson.h>

#include "base/error.h"

/* Pins a version if it verifies, or with 0 removes the pin. On success the caller owns *outcome:
 * {"name", "pinned", "version"}, whose version is the one to serve, or null if none can. */
ncrf_status ncrf_rollback(const char *models, const char *name, uint32_t version, json_t **outcome,
                          ncrf_error *err);

#endif
