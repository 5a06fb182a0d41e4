#include "support/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((ncrf_str){(const char *)data, size});
    return 0;
}

void broken(const char *file, int line, const char *promise)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, promise);
    abort();
}

bool is_accepted(ncrf_status status, const ncrf_error *err)
{
    if (status == NCRF_OK)
        return true;
    if (status != err->status || status == NCRF_ERR_MEMORY || status == NCRF_ERR_IO ||
        !err->message[0] || !is_utf8(ncrf_str_of(err->message)))
        broken(__FILE__, __LINE__, err->message);
    return false;
}

ncrf_str take_options(ncrf_str *input)
{
    const ncrf_str options = ncrf_cut(input, '\n');
    if (!input->data)
        *input = ncrf_str_of("");
    return options;
}

bool has_option(ncrf_str options, const char *word)
{
    while (options.size > 0)
        if (ncrf_str_is(ncrf_cut_word(&options), word))
            return true;
    return false;
}

const char *file_of(ncrf_str contents)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0) {
        fd = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    REQUIRE(pwrite(fd, contents.data, contents.size, 0) == (ssize_t)contents.size);
    REQUIRE(ftruncate(fd, (off_t)contents.size) == 0);
    return path;
}
