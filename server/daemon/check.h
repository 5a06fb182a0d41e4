/* `ncrfd --check`: a health check for images that hold no HTTP client. */
#ifndef NCRF_DAEMON_CHECK_H
#define NCRF_DAEMON_CHECK_H

#include "base/error.h"

/* Succeeds if the daemon that listens on `address` answers /readyz with 200 within seconds. */
ncrf_status ncrf_check_ready(const char *address, ncrf_error *err);

#endif
