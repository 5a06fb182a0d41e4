#ifndef NCRF_CLI_SUMMARY_H
#define NCRF_CLI_SUMMARY_H

#include <jansson.h>

#include "base/buffer.h"

/* Adds what a manifest says about its model, as lines for people. */
void cli_add_summary(ncrf_buffer *out, const json_t *manifest);

#endif
