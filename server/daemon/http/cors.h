/* Which pages from other origins may read the daemon's replies. */
#ifndef NCRF_DAEMON_HTTP_CORS_H
#define NCRF_DAEMON_HTTP_CORS_H

#include "daemon/http/exchange.h"

/* Refuses an entry of cors_origins that no browser would ever send. */
ncrf_status ncrf_cors_check(const ncrf_text_list *origins, ncrf_error *err);

/* Gives the reply its CORS headers. True if the request's origin is listed. */
bool ncrf_cors_admit(ncrf_exchange *exchange);

/* Tells a browser that it may send the methods in the reply's `allow`. */
void ncrf_cors_answer_preflight(ncrf_reply *reply);

#endif
