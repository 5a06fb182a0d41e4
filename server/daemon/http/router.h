/* The table of routes. proto/openapi.yaml describes each of them. */
#ifndef NCRF_DAEMON_HTTP_ROUTER_H
#define NCRF_DAEMON_HTTP_ROUTER_H

#include "daemon/http/exchange.h"

/* A route has either `answer`, which replies at once on the connection's thread, or `steps`. */
typedef struct {
    const char *method; /* GET stands for HEAD too. */
    const char *path;   /* May hold two {parameters}, each of which matches one segment. */
    void (*answer)(ncrf_exchange *exchange);
    const ncrf_route_steps *steps;
    void (*guard)(ncrf_exchange *exchange); /* May refuse the request, before its body is read. */
    bool probe; /* Answered even while the daemon turns other requests away. */
} ncrf_route;

/* Ends with a row without a method, under which requests that match no route are counted. */
extern const ncrf_route ncrf_routes[];

/* Finds the request's route, and sets the exchange's steps and parameters, which point into `path`.
 * If there is none, replies with a 404, a 405 or the answer to a CORS preflight, and gives the last
 * row. */
const ncrf_route *ncrf_route_find(ncrf_exchange *exchange, const char *method, const char *path);

#endif
