#include "text/template.h"

#include "base/memory.h"

enum {
    BIAS,
    FORM,
    WORD,
    SHAPE,
    SUFFIX,
    PREFIX
};

/* No feature holds two words, so that a snapshot gives away no phrase. */
static const ncrf_slot of_the_word[] = {
    {0, BIAS, 0, 0},   {0, FORM, 0, 0},    {0, SHAPE, 0, 0},  {0, SUFFIX, 1, 0}, {0, SUFFIX, 2, 0},
    {0, SUFFIX, 3, 0}, {0, SUFFIX, 4, 0},  {0, SUFFIX, 5, 0}, {0, PREFIX, 1, 0}, {0, PREFIX, 2, 0},
    {0, PREFIX, 3, 0}, {0, PREFIX, 4, 0},  {-2, WORD, 0, 0},  {-1, WORD, 0, 0},  {1, WORD, 0, 0},
    {2, WORD, 0, 0},   {-1, SUFFIX, 3, 0}, {1, SUFFIX, 3, 0}, {-1, SHAPE, 0, 0}, {1, SHAPE, 0, 0},
};
static const int around[] = {-2, -1, 1, 2};

_Static_assert(NCRF_COUNT(of_the_word) + NCRF_MAX_COLUMNS * (1 + NCRF_COUNT(around)) <=
                   NCRF_MAX_SLOTS,
               "every slot has room");

ncrf_template ncrf_template_of(ncrf_feature_set set, size_t columns)
{
    columns = ncrf_min(columns, NCRF_MAX_COLUMNS);
    ncrf_template template = {.columns = columns};
    for (size_t c = 0; c < columns; c++)
        template.slots[template.count++] = (ncrf_slot){.view = FORM, .column = (uint8_t)c};
    if (set == NCRF_FEATURES_BARE)
        return template;
    template.slots[0].view = WORD;
    for (size_t i = 0; i < NCRF_COUNT(of_the_word); i++)
        template.slots[template.count++] = of_the_word[i];
    for (size_t c = 1; c < columns; c++)
        for (size_t i = 0; i < NCRF_COUNT(around); i++)
            template.slots[template.count++] = (ncrf_slot){around[i], FORM, 0, (uint8_t)c};
    return template;
}

/* The word is no shorter than the slot's affix. */
static ncrf_str view(const ncrf_slot *slot, const ncrf_spelling *spelling)
{
    switch (slot->view) {
    case FORM:
        return ncrf_spelling_form(spelling);
    case WORD:
        return ncrf_spelling_word(spelling);
    case SHAPE:
        return (ncrf_str){spelling->shape, spelling->shape_size};
    case SUFFIX: {
        const size_t start = spelling->starts[spelling->length - slot->letters];
        return (ncrf_str){spelling->word + start, spelling->word_size - start};
    }
    case PREFIX:
        return (ncrf_str){spelling->word, spelling->starts[slot->letters]};
    default:
        return ncrf_str_of("");
    }
}

void ncrf_observe(const ncrf_template *template, ncrf_str token, ncrf_observations *out)
{
    ncrf_str values[NCRF_MAX_COLUMNS];
    ncrf_spelling spellings[NCRF_MAX_COLUMNS];
    ncrf_token_columns(token, template->columns, values);
    for (size_t c = 0; c < template->columns; c++)
        ncrf_spell(values[c], &spellings[c]);
    char *name = out->text;
    for (size_t k = 0; k < template->count; k++) {
        const ncrf_slot *slot = &template->slots[k];
        out->names[k] = (ncrf_str){name, 0};
        if (slot->letters > spellings[slot->column].length)
            continue;
        const ncrf_str text = view(slot, &spellings[slot->column]);
        *name = (char)('0' + k);
        memcpy(name + 1, text.data, text.size);
        out->names[k].size = 1 + text.size;
        name += 1 + text.size;
    }
}
