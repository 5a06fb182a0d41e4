/* An HTTP reply, before it is sent. */
#ifndef NCRF_DAEMON_REPLY_H
#define NCRF_DAEMON_REPLY_H

#include <microhttpd.h>

#include "base/buffer.h"

/* Starts zeroed, and ends with ncrf_buffer_free(&reply.body). */
typedef struct {
    unsigned status; /* 0 until there is a reply. */
    const char *content_type;
    ncrf_buffer body;
    char allow[48]; /* The Allow header, if not empty. */
} ncrf_reply;

/* Makes it a 200 reply, and gives the buffer to write its body in. */
ncrf_buffer *ncrf_reply_begin(ncrf_reply *reply, const char *content_type);
#define NCRF_JSON_TYPE "application/json"

/* Makes it an RFC 9457 problem, whatever it held. */
void ncrf_reply_problem(ncrf_reply *reply, unsigned status, const char *pattern, ...)
    NCRF_PRINTF(3, 4);

/* The same, with the HTTP status that fits the error. NCRF_ERR_CANCELLED, for work that cannot be
 * done now but may be later, is a 503. */
void ncrf_reply_error(ncrf_reply *reply, const ncrf_error *err);

/* Queues the reply, which must live until the request is complete. `last` ends the connection. */
enum MHD_Result ncrf_reply_send(ncrf_reply *reply, struct MHD_Connection *connection, bool last);

#endif
