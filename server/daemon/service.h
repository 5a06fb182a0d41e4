/* What the parts of the daemon share. daemon.c owns all of it. */
#ifndef NCRF_DAEMON_SERVICE_H
#define NCRF_DAEMON_SERVICE_H

#include "daemon/batch/batcher.h"
#include "daemon/metrics.h"
#include "daemon/models/registry.h"
#include "daemon/options.h"

typedef struct ncrf_admin ncrf_admin;

typedef struct {
    const ncrf_daemon_options *options;
    ncrf_log *log;
    ncrf_registry *registry;
    ncrf_batcher *batcher;
    ncrf_admin *admin;
    ncrf_metrics metrics;
    atomic_bool draining;
} ncrf_service;

#endif
