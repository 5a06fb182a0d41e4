/* Accepts connections, and spreads them over libmicrohttpd's daemons, each with one thread.
 *
 * Left to accept for themselves, the first of those threads to wake takes all of a burst, such as a
 * client's whole pool, and serves it on one core for as long as it lasts. */
#ifndef NCRF_DAEMON_HTTP_ACCEPTOR_H
#define NCRF_DAEMON_HTTP_ACCEPTOR_H

#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

/* The owner sets the first five fields, and leaves the rest zeroed. */
typedef struct {
    int listener;
    struct MHD_Daemon *const *daemons;
    size_t daemon_count;
    const atomic_size_t *connections;
    size_t limit; /* With this many open, new clients wait in the listener's backlog. */

    pthread_t thread;
    atomic_bool running;
} ncrf_acceptor;

ncrf_status ncrf_acceptor_start(ncrf_acceptor *acceptor, ncrf_error *err);

/* New connections are refused from now on. Accepts one that was never started. */
void ncrf_acceptor_stop(ncrf_acceptor *acceptor);

#endif
