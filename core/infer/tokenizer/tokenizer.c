#include "infer/tokenizer/tokenizer.h"

#include <stdlib.h>

#include "infer/tokenizer/words.h"

enum {
    TAIL_BYTES = 4096 /* Where a cut is looked for first. */
};

static inline int32_t answer(const ncrf_tokenizer *tokenizer, const ncrf_question *question)
{
    int32_t score = question->prior;
    for (size_t i = 0; tokenizer && i < question->count; i++)
        score += tokenizer->weights[question->features[i]];
    return score;
}

static const ncrf_split *choose_split(const ncrf_walk *walk)
{
    uint32_t splits[NCRF_SPLIT_CHOICES];
    const size_t count = ncrf_walk_splits(walk, splits);
    const ncrf_split *best = NULL;
    int32_t best_score = 0;
    for (size_t i = 0; i < count; i++) {
        ncrf_question question;
        ncrf_ask_split(walk, splits[i], &question);
        const int32_t score = answer(walk->tokenizer, &question);
        if (score > best_score) {
            best_score = score;
            best = &walk->tokenizer->splits[splits[i]];
        }
    }
    return best;
}

/* Takes one sentence, which has at least one atom. */
static bool take_sentence(ncrf_tokenizer_work *work, ncrf_str text, ncrf_text_mode mode,
                          ncrf_walk *walk)
{
    ncrf_walk_start_sentence(walk);
    for (ncrf_question question;;) {
        do {
            ncrf_walk_take(walk);
            ncrf_ask_cut(walk, &question);
        } while (answer(walk->tokenizer, &question) <= 0);
        if (!ncrf_words_add(work, text, walk, choose_split(walk)) ||
            work->words.count > work->max_words)
            return false;
        ncrf_walk_end_token(walk);
        if (walk->next->kind == NCRF_ATOM_EDGE)
            return true;
        if (mode == NCRF_ONE_SENTENCE)
            continue;
        ncrf_ask_stop(walk, &question);
        if (answer(walk->tokenizer, &question) > 0)
            return true;
    }
}

static bool take_text(const ncrf_tokenizer *tokenizer, ncrf_str text, ncrf_text_mode mode,
                      ncrf_tokenizer_work *work)
{
    const ncrf_scan_options options = {.unspaced = tokenizer && tokenizer->unspaced,
                                       .paragraphs = mode == NCRF_RUNNING_TEXT};
    ncrf_atoms *scanned = &work->scanned;
    if (work->starts.count == 0 && !NCRF_PUSH(work->starts, 0))
        return false;
    for (size_t at = 0; at < text.size;) {
        scanned->atoms.count = scanned->clusters.count = 0;
        if (!ncrf_atoms_scan(scanned, text, &at, options))
            return false;
        ncrf_walk walk = {.tokenizer = tokenizer,
                          .clusters = scanned->clusters.items,
                          .next = scanned->atoms.items};
        while (walk.next->kind != NCRF_ATOM_EDGE)
            if (!take_sentence(work, text, mode, &walk) ||
                (options.paragraphs && !NCRF_PUSH(work->starts, work->words.count)))
                return false;
    }
    return options.paragraphs || NCRF_PUSH(work->starts, work->words.count);
}

ncrf_status ncrf_tokenize_more(const ncrf_tokenizer *tokenizer, ncrf_str text, ncrf_text_mode mode,
                               ncrf_tokenized *result, ncrf_error *err)
{
    if (text.size >= UINT32_MAX) {
        ncrf_tokenized_clear(result);
        return ncrf_fail(err, NCRF_ERR_LIMIT, "a text must be smaller than 4 GiB");
    }
    if (!result->work)
        result->work = calloc(1, sizeof *result->work);
    ncrf_tokenizer_work *work = result->work;
    if (!work)
        return ncrf_fail_memory(err);
    work->max_words = result->max_words ? result->max_words : SIZE_MAX;
    if (!take_text(tokenizer, text, mode, work)) {
        const bool too_many = work->words.count > work->max_words;
        ncrf_tokenized_clear(result);
        return too_many ? ncrf_fail(err, NCRF_ERR_LIMIT, "the text has more than %zu words",
                                    work->max_words)
                        : ncrf_fail_memory(err);
    }
    ncrf_words_settle(work);
    result->batch = (ncrf_batch){work->words.items, work->starts.items, work->starts.count - 1};
    result->places = work->places.items;
    result->word_count = work->words.count;
    return NCRF_OK;
}

ncrf_status ncrf_tokenize(const ncrf_tokenizer *tokenizer, ncrf_str text, ncrf_text_mode mode,
                          ncrf_tokenized *result, ncrf_error *err)
{
    ncrf_tokenized_clear(result);
    return ncrf_tokenize_more(tokenizer, text, mode, result, err);
}

void ncrf_tokenized_clear(ncrf_tokenized *result)
{
    static const size_t no_sentences[] = {0};
    ncrf_tokenizer_work *work = result->work;
    *result = (ncrf_tokenized){
        .batch.starts = no_sentences, .max_words = result->max_words, .work = work};
    if (!work)
        return;
    work->words.count = work->places.count = work->starts.count = 0;
    work->made.count = work->made_placed = work->made_text.size = 0;
    work->made_text.failed = false;
}

void ncrf_tokenized_free(ncrf_tokenized *result)
{
    ncrf_tokenizer_work *work = result->work;
    *result = (ncrf_tokenized){0};
    if (!work)
        return;
    ncrf_atoms_free(&work->scanned);
    free(work->words.items);
    free(work->places.items);
    free(work->starts.items);
    free(work->made.items);
    ncrf_buffer_free(&work->made_text);
    free(work);
}

/* The place after the last blank line of the usual kind, or 0. */
static size_t after_blank_line(ncrf_str text)
{
    size_t after = 0;
    for (size_t at = text.size; at > 0; at--) {
        const char byte = text.data[at - 1];
        if (byte == '\n' && after)
            return after;
        if (byte == '\n')
            after = at;
        else if (byte != ' ' && byte != '\t' && byte != '\r')
            after = 0;
    }
    return 0;
}

/* Atoms start afresh after a space or a line break, so the end of a text can be scanned alone. */
static bool find_sure_stop(const ncrf_tokenizer *tokenizer, ncrf_str text, size_t *cut)
{
    size_t at = text.size - ncrf_min(text.size, TAIL_BYTES);
    while (at < text.size && text.data[at] != ' ' && text.data[at] != '\n')
        at++;
    ncrf_atoms tail = {0};
    const ncrf_scan_options options = {.unspaced = tokenizer && tokenizer->unspaced};
    const bool scanned = ncrf_atoms_scan(&tail, text, &at, options);
    for (size_t i = 3; i + NCRF_LOOKAHEAD < tail.atoms.count; i++)
        if (ncrf_is_sure_start(&tail.atoms.items[i]))
            *cut = tail.atoms.items[i].start;
    ncrf_atoms_free(&tail);
    return scanned;
}

ncrf_status ncrf_tokenizer_cut(const ncrf_tokenizer *tokenizer, ncrf_str text,
                               ncrf_tokenized *scratch, size_t *cut, ncrf_error *err)
{
    *cut = after_blank_line(text);
    if (*cut == 0 && !find_sure_stop(tokenizer, text, cut))
        return ncrf_fail_memory(err);
    if (*cut > 0 || text.size == 0)
        return NCRF_OK;
    NCRF_TRY(ncrf_tokenize(tokenizer, text, NCRF_RUNNING_TEXT, scratch, err));
    /* The atoms are those of the last paragraph. Sentences before that are settled. */
    const ncrf_atoms *last = &scratch->work->scanned;
    size_t settled = text.size;
    if (last->atoms.count > 0)
        settled =
            last->atoms.items[ncrf_max(last->atoms.count, NCRF_LOOKAHEAD) - NCRF_LOOKAHEAD].start;
    for (size_t s = scratch->batch.sentences; s-- > 1 && *cut == 0;) {
        const size_t start = scratch->places[scratch->batch.starts[s]].token_start;
        *cut = start <= settled ? start : 0;
    }
    return NCRF_OK;
}
