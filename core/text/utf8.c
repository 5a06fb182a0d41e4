#include "text/utf8.h"

#include <string.h>
#include <utf8proc.h>

size_t ncrf_utf8_valid_size(ncrf_str text)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data;
    size_t at = 0;
    while (at < text.size) {
        uint64_t eight = 0;
        if (text.size - at >= sizeof eight) {
            memcpy(&eight, bytes + at, sizeof eight);
            if ((eight & 0x8080808080808080U) == 0) {
                at += sizeof eight;
                continue;
            }
        }
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t size =
            bytes[at] < 0x80
                ? 1
                : utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(text.size - at), &code);
        if (size < 0)
            break;
        at += (size_t)size;
    }
    return at;
}
