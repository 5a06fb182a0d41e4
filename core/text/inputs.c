#include "text/inputs.h"

ncrf_status ncrf_column_list_parse(const char *text, ncrf_column_list *list, ncrf_error *err)
{
    *list = (ncrf_column_list){0};
    for (ncrf_str rest = ncrf_str_of(text ? text : "1"); rest.data;) {
        ncrf_str item = ncrf_trim(ncrf_cut(&rest, ','));
        const size_t number = ncrf_cut_number(&item);
        bool fine = number > 0 && item.size == 0 && list->count < NCRF_MAX_COLUMNS;
        for (size_t c = 0; c < list->count; c++)
            fine &= list->numbers[c] != number;
        if (!fine)
            return ncrf_fail(err, NCRF_ERR_USAGE,
                             "--input-columns must be up to %d different numbers from 1, such as "
                             "1,2,3, not \"%s\"",
                             NCRF_MAX_COLUMNS, text);
        list->numbers[list->count++] = number;
    }
    return NCRF_OK;
}

void ncrf_token_columns(ncrf_str token, size_t columns, ncrf_str *values)
{
    for (size_t c = 0; c < columns; c++) {
        values[c] = c + 1 < columns ? ncrf_cut(&token, '\t') : token;
        if (!values[c].data)
            values[c] = ncrf_str_of("");
    }
}
