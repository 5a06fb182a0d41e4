#include "infer/lookup.h"

void ncrf_lookup_run(const ncrf_compiled *compiled, const ncrf_str *tokens, size_t count,
                     ncrf_lookup *lookup)
{
    ncrf_vocab_find_all(&compiled->forms, tokens, count, lookup->ids);
    lookup->fresh_count = 0;
    for (size_t t = 0; t < count; t++) {
        if (lookup->ids[t] != NCRF_NONE) {
            lookup->flags[t] = compiled->form_flags[lookup->ids[t]];
            continue;
        }
        int16_t *row = lookup->fresh_rows + lookup->fresh_count * compiled->row_size;
        lookup->flags[t] = ncrf_compiled_row(compiled, tokens[t], row);
        lookup->ids[t] = (uint32_t)(compiled->forms.count + lookup->fresh_count++);
    }
}
