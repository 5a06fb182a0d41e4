/* Tags files of any size on several threads, and writes the result in order to standard output. */
#ifndef NCRF_CLI_STREAM_H
#define NCRF_CLI_STREAM_H

#include "base/settings.h"
#include "cli/writer.h"

/* With no files it reads standard input. Whenever the input pauses, all that came before is
 * answered, as is all that comes before a fault in it. `threads` of 0 means one for each core. */
ncrf_status cli_stream(const cli_writer *writer, const ncrf_text_list *files,
                       const ncrf_reader_options *reading, size_t threads, ncrf_error *err);

#endif
