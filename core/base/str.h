/* Views of UTF-8 text. */
#ifndef NCRF_BASE_STR_H
#define NCRF_BASE_STR_H

#include <stdbool.h>
#include <string.h>

#include "ncrf/ncrf.h"

static inline ncrf_str ncrf_str_of(const char *text)
{
    return (ncrf_str){text, strlen(text)};
}

static inline bool ncrf_str_equal(ncrf_str a, ncrf_str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool ncrf_str_is(ncrf_str a, const char *text)
{
    return ncrf_str_equal(a, ncrf_str_of(text));
}

/* Byte order, as strcmp gives it. */
static inline int ncrf_str_compare(ncrf_str a, ncrf_str b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* The name at `index` in "a|b|c"; empty past the last. */
static inline ncrf_str ncrf_choice_name(const char *choices, size_t index)
{
    for (; index > 0 && *choices; choices++)
        index -= *choices == '|';
    return (ncrf_str){choices, strcspn(choices, "|")};
}

/* Editors may put a byte order mark at the start of a file. */
static inline ncrf_str ncrf_without_bom(ncrf_str text)
{
    const ncrf_str bom = ncrf_str_of("\uFEFF");
    const bool marked = text.size >= bom.size && memcmp(text.data, bom.data, bom.size) == 0;
    return marked ? (ncrf_str){text.data + bom.size, text.size - bom.size} : text;
}

static inline bool ncrf_utf8_continues(char byte)
{
    return ((unsigned char)byte & 0xC0U) == 0x80U;
}

/* The longest start of `text` that has at most `size` bytes and splits no character. */
static inline ncrf_str ncrf_str_head(ncrf_str text, size_t size)
{
    if (text.size <= size)
        return text;
    while (size > 0 && ncrf_utf8_continues(text.data[size]))
        size--;
    return (ncrf_str){text.data, size};
}

/* The same for its end. */
static inline ncrf_str ncrf_str_tail(ncrf_str text, size_t size)
{
    if (text.size <= size)
        return text;
    while (size > 0 && ncrf_utf8_continues(text.data[text.size - size]))
        size--;
    return (ncrf_str){text.data + text.size - size, size};
}

#endif
