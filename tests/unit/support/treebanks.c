#include "support/treebanks.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "support/check.h"
#include "train/tokenizer/learn.h"

typedef struct {
    ncrf_buffer text;
    ncrf_random random;
    size_t words;
} writer;

void read_treebank(const char *conllu, ncrf_treebank *treebank)
{
    char path[] = "/tmp/ncrf-treebank-XXXXXX";
    const int fd = mkstemp(path);
    assert_true(fd >= 0);
    assert_int_equal(write(fd, conllu, strlen(conllu)), strlen(conllu));
    assert_int_equal(close(fd), 0);
    ncrf_error err;
    ncrf_reader *reader = NULL;
    const ncrf_reader_options options = {.format = NCRF_FORMAT_CONLLU, .tagged = true};
    assert_ok(ncrf_reader_open(path, &options, &reader, &err));
    assert_int_equal(unlink(path), 0);
    for (ncrf_sentence sentence;;) {
        assert_ok(ncrf_reader_next(reader, &sentence, &err));
        if (sentence.length == 0)
            break;
        assert_ok(ncrf_treebank_add(treebank, &sentence, &err));
    }
    ncrf_reader_close(reader);
}

static void add_word(writer *w, const char *form, bool glued)
{
    ncrf_buffer_printf(&w->text, "%zu\t%s\t_\tX\t_\t_\t_\t_\t_\t%s\n", ++w->words, form,
                       glued ? "SpaceAfter=No" : "_");
}

static void add_pair(writer *w, const char *token, const char *first, const char *second)
{
    ncrf_buffer_printf(&w->text, "%zu-%zu\t%s\t_\t_\t_\t_\t_\t_\t_\t_\n", w->words + 1,
                       w->words + 2, token);
    add_word(w, first, false);
    add_word(w, second, false);
}

static void coin(writer *w, bool capital, char word[5])
{
    word[0] = (capital ? "BKLPT" : "bklpt")[ncrf_random_below(&w->random, 5)];
    word[1] = "aeio"[ncrf_random_below(&w->random, 4)];
    word[2] = "gnrv"[ncrf_random_below(&w->random, 4)];
    word[3] = "aeio"[ncrf_random_below(&w->random, 4)];
    word[4] = '\0';
}

static void add_phrase(writer *w)
{
    char word[5];
    char token[8];
    const size_t kind = ncrf_random_below(&w->random, 10);
    coin(w, kind == 0, word);
    if (kind == 0) {
        add_word(w, "Sr.", false);
    } else if (kind == 1) {
        (void)snprintf(token, sizeof token, "%s'm", word);
        add_pair(w, token, word, "'m");
    } else if (kind == 2) {
        add_pair(w, "du", "de", "le");
    } else if (kind == 3) {
        add_word(w, "sin", false);
        add_word(w, "du", false);
    } else if (kind == 4) {
        add_word(w, "ad hoc", false);
    }
    add_word(w, word, kind == 5);
    if (kind == 5)
        add_word(w, ",", false);
}

void make_treebank(size_t sentences, uint64_t seed, ncrf_treebank *treebank)
{
    writer w = {.random = {seed}};
    for (size_t s = 0; s < sentences; s++, w.words = 0) {
        char word[5];
        coin(&w, true, word);
        add_word(&w, word, false);
        for (size_t n = 1 + ncrf_random_below(&w.random, 5); n > 0; n--)
            add_phrase(&w);
        coin(&w, false, word);
        add_word(&w, word, true);
        add_word(&w, s % 5 ? "." : "?", false);
        ncrf_buffer_add_text(&w.text, "\n");
    }
    ncrf_buffer_add(&w.text, "", 1);
    assert_false(w.text.failed);
    read_treebank(w.text.data, treebank);
    ncrf_buffer_free(&w.text);
}

void learn_tokenizer(ncrf_model *model)
{
    ncrf_error err;
    ncrf_treebank treebank = {0};
    make_treebank(300, 1, &treebank);
    assert_ok(ncrf_tokenizer_learn(NULL, &treebank, model, &err));
    ncrf_treebank_free(&treebank);
}

char *show_tokenized(const ncrf_tokenized *result)
{
    ncrf_buffer out = {0};
    const ncrf_batch *batch = &result->batch;
    for (size_t s = 0; s < batch->sentences; s++) {
        for (size_t t = batch->starts[s]; t < batch->starts[s + 1]; t++) {
            if (t > batch->starts[s])
                ncrf_buffer_add_text(&out, result->places[t].token_words ? "|" : "+");
            ncrf_buffer_add(&out, batch->tokens[t].data, batch->tokens[t].size);
        }
        ncrf_buffer_add_text(&out, "\n");
    }
    ncrf_buffer_add(&out, "", 1);
    assert_false(out.failed);
    return out.data;
}
