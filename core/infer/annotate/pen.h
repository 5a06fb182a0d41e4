/* Writing into room that a buffer already has. Each function gives the place after what it wrote.
 */
#ifndef NCRF_INFER_ANNOTATE_PEN_H
#define NCRF_INFER_ANNOTATE_PEN_H

#include <stdio.h>

#include "text/vocab.h"

enum {
    NCRF_PEN_STRIDE = 32,
    /* Room for the numbers and fixed text that go with any one token, and for a stride. */
    NCRF_PEN_SPARE = 192
};

static inline void ncrf_pen_lift(ncrf_buffer *out, const char *pen)
{
    out->size = (size_t)(pen - out->data);
}

static inline char *ncrf_pen_text(char *pen, const char *text)
{
    return mempcpy(pen, text, strlen(text));
}

/* Copies whole strides, which is quicker than an exact copy, so `phrases` needs a spare one. */
static inline char *ncrf_pen_phrase(char *pen, const ncrf_vocab *phrases, size_t id)
{
    const ncrf_str phrase = ncrf_vocab_get(phrases, id);
    for (size_t done = 0; done < phrase.size; done += NCRF_PEN_STRIDE)
        memcpy(pen + done, phrase.data + done, NCRF_PEN_STRIDE);
    return pen + phrase.size;
}

static inline char *ncrf_pen_number(char *pen, size_t number)
{
    char *end = pen + 1;
    for (size_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > pen; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

/* From 0.000000 to 1.000000. */
static inline char *ncrf_pen_confidence(char *pen, float confidence)
{
    enum {
        ONE = 1000000
    };
    size_t millionths =
        confidence > 0 ? ncrf_min((size_t)(ONE * (double)confidence + 0.5), ONE) : 0;
    char *end = ncrf_pen_number(pen + 1, ONE + millionths % ONE);
    pen[0] = millionths == ONE ? '1' : '0';
    pen[1] = '.';
    return end;
}

static inline char *ncrf_pen_probability(char *pen, double probability)
{
    int size = snprintf(pen, NCRF_PEN_STRIDE, "%.9g", probability);
    /* The program that links us may have set a locale. */
    if (size > 1 && pen[1] == ',')
        pen[1] = '.';
    return pen + size;
}

#endif
