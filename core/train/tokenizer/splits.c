#include "train/tokenizer/splits.h"

#include "text/spelling.h"

enum {
    /* In bytes. With less, a stem that the other words do not complete is mostly chance: de + le in
     * des. */
    SHORTEST_STEM = 4
};

void ncrf_add_lower_case(ncrf_buffer *out, ncrf_str token)
{
    ncrf_spelling spelling;
    char lower[NCRF_SPELLING_BYTES];
    ncrf_spell(token, &spelling);
    const ncrf_str text = ncrf_spelling_recase(&spelling, false, lower);
    ncrf_buffer_add(out, text.data, text.size);
}

/* Takes `word` off the front of `rest`, if that is where it is. */
static bool take(ncrf_str *rest, const ncrf_buffer *word)
{
    if (!word->data || word->size == 0 || word->size > rest->size ||
        memcmp(rest->data, word->data, word->size) != 0)
        return false;
    *rest = (ncrf_str){rest->data + word->size, rest->size - word->size};
    return true;
}

static void describe(ncrf_str token, const ncrf_str *words, size_t count, bool separate,
                     ncrf_buffer *word, ncrf_buffer *out)
{
    ncrf_str rest = token;
    ncrf_str ending = token;
    size_t spelled = 0;
    for (; spelled < count; spelled++) {
        word->size = 0;
        ncrf_add_lower_case(word, words[spelled]);
        if (!take(&rest, word))
            break;
        if (spelled == 0)
            ending = rest;
    }
    char kind = NCRF_SPLIT_WHOLE;
    if (spelled == count && rest.size == 0)
        kind = separate ? NCRF_SPLIT_TOKENS : NCRF_SPLIT_SPELLED;
    else if (ending.size > 0 && token.size - ending.size >= SHORTEST_STEM)
        kind = NCRF_SPLIT_ENDING;
    else
        ending = token;
    ncrf_buffer_add(out, &kind, 1);
    ncrf_buffer_add(out, ending.data, ending.size);
    for (size_t i = kind != NCRF_SPLIT_WHOLE; i < count; i++) {
        ncrf_buffer_add_text(out, "\t");
        ncrf_add_lower_case(out, words[i]);
    }
}

bool ncrf_split_describe(ncrf_str token, const ncrf_str *words, size_t count, bool separate,
                         ncrf_atoms *scratch, ncrf_buffer *out)
{
    ncrf_buffer lower = {0};
    ncrf_buffer word = {0};
    out->size = 0;
    ncrf_add_lower_case(&lower, token);
    if (lower.data && lower.size > 0)
        describe((ncrf_str){lower.data, lower.size}, words, count, separate, &word, out);
    const bool failed = lower.failed || word.failed || out->failed;
    ncrf_buffer_free(&lower);
    ncrf_buffer_free(&word);
    if (failed)
        return false;
    ncrf_split split;
    ncrf_error why;
    const ncrf_status status =
        ncrf_split_parse((ncrf_str){out->data, out->size}, scratch, &split, &why);
    if (status != NCRF_OK)
        out->size = 0;
    return status != NCRF_ERR_MEMORY;
}
