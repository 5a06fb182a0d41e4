/* The reply to POST /v1/tag, written straight into a buffer. */
#ifndef NCRF_DAEMON_ROUTES_TAG_REPLY_H
#define NCRF_DAEMON_ROUTES_TAG_REPLY_H

#include "daemon/routes/tag_request.h"
#include "daemon/served.h"

/* The most that the reply can take, for a request that was read from `body_size` bytes. */
size_t ncrf_tag_reply_bound(const ncrf_tag_request *request, size_t body_size,
                            const ncrf_served *model);

void ncrf_tag_reply_write(ncrf_buffer *out, const ncrf_tag_request *request,
                          const ncrf_served *model, const ncrf_tag *tags);

#endif
