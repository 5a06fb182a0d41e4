#include "text/vocab.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_SLOTS = 64,
    LOOKAHEAD = 32
};

static bool double_slots(ncrf_vocab *vocab)
{
    size_t old_count = vocab->slots ? vocab->mask + 1 : 0;
    size_t count = ncrf_max(2 * old_count, FIRST_SLOTS);
    ncrf_vocab_slot *slots = reallocarray(NULL, count, sizeof *slots);
    if (!slots)
        return false;
    memset(slots, 0xFF, count * sizeof *slots);
    if (old_count == 0 && getentropy(&vocab->seed, sizeof vocab->seed) != 0) {
        free(slots);
        return false;
    }
    vocab->mask = count - 1;
    for (size_t i = 0; i < old_count; i++) {
        if (vocab->slots[i].id == NCRF_NONE)
            continue;
        size_t at = ncrf_vocab_home(vocab, vocab->slots[i].digest);
        while (slots[at].id != NCRF_NONE)
            at = (at + 1) & vocab->mask;
        slots[at] = vocab->slots[i];
    }
    free(vocab->slots);
    vocab->slots = slots;
    return true;
}

uint32_t ncrf_vocab_add(ncrf_vocab *vocab, ncrf_str text)
{
    if (text.size >= UINT32_MAX || vocab->count >= NCRF_NONE / 4)
        return NCRF_NONE;
    if (2 * vocab->count >= vocab->mask && !double_slots(vocab))
        return NCRF_NONE;
    uint64_t digest = ncrf_vocab_digest(vocab, text);
    ncrf_vocab_slot *slot = ncrf_vocab_probe(vocab, text, digest);
    if (slot->id != NCRF_NONE)
        return slot->id;
    if (!ncrf_buffer_room(&vocab->text, text.size + 1) ||
        !NCRF_PUSH(vocab->ends, vocab->text.size + text.size))
        return NCRF_NONE;
    ncrf_buffer_add(&vocab->text, text.data, text.size);
    ncrf_buffer_add(&vocab->text, "", 1);
    *slot = (ncrf_vocab_slot){digest, (uint32_t)text.size, (uint32_t)vocab->count++};
    return slot->id;
}

bool ncrf_vocab_add_all(ncrf_vocab *vocab, const ncrf_vocab *from, size_t count)
{
    for (size_t id = 0; id < count; id++)
        if (ncrf_vocab_add(vocab, ncrf_vocab_get(from, id)) == NCRF_NONE)
            return false;
    return true;
}

void ncrf_vocab_find_all(const ncrf_vocab *vocab, const ncrf_str *texts, size_t count,
                         uint32_t *ids)
{
    if (vocab->count == 0) {
        memset(ids, 0xFF, count * sizeof *ids);
        return;
    }
    for (size_t first = 0; first < count; first += LOOKAHEAD) {
        size_t n = ncrf_min(LOOKAHEAD, count - first);
        uint64_t digests[LOOKAHEAD];
        for (size_t i = 0; i < n; i++) {
            digests[i] = ncrf_vocab_digest(vocab, texts[first + i]);
            __builtin_prefetch(&vocab->slots[ncrf_vocab_home(vocab, digests[i])]);
        }
        for (size_t i = 0; i < n; i++)
            ids[first + i] = ncrf_vocab_probe(vocab, texts[first + i], digests[i])->id;
    }
}

void ncrf_vocab_free(ncrf_vocab *vocab)
{
    ncrf_buffer_free(&vocab->text);
    free(vocab->ends.items);
    free(vocab->slots);
    *vocab = (ncrf_vocab){0};
}

size_t ncrf_vocab_bytes(const ncrf_vocab *vocab)
{
    return vocab->text.capacity + vocab->ends.capacity * sizeof *vocab->ends.items +
           (vocab->slots ? (vocab->mask + 1) * sizeof *vocab->slots : 0);
}
