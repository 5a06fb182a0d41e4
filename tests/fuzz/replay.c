/* Runs a target on the files named, with no fuzzer. */
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "support/fuzz.h"

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        ncrf_error err;
        ncrf_buffer file = {0};
        REQUIRE_OK(ncrf_file_read(argv[i], INT32_MAX, &file, &err));
        /* With no room to spare, a sanitizer sees a read past the end. */
        uint8_t *exact = realloc(file.data, ncrf_max(file.size, 1));
        REQUIRE(exact);
        LLVMFuzzerTestOneInput(exact, file.size);
        free(exact);
    }
    return EXIT_SUCCESS;
}
