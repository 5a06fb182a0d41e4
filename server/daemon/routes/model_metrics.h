/* The part of GET /metrics that has samples for each model. */
#ifndef NCRF_DAEMON_ROUTES_MODEL_METRICS_H
#define NCRF_DAEMON_ROUTES_MODEL_METRICS_H

#include "daemon/registry.h"

/* The HELP and TYPE lines. A name that ends in _total is a counter's. */
void ncrf_metrics_add_family(ncrf_buffer *out, const char *name, const char *help);

void ncrf_metrics_add_models(ncrf_buffer *out, ncrf_registry *registry);

#endif
