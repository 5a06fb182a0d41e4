/* What one source (flags, variables, a YAML file) says about the settings. Sources are read first
 * and applied afterwards, because any of them may name the preset that goes beneath them all. */
#ifndef NCRF_BASE_LAYER_H
#define NCRF_BASE_LAYER_H

#include "base/settings.h"

typedef struct {
    const ncrf_setting *row;
    char *value; /* NULL unsets a text or empties a list. */
    char *place; /* For messages: "FILE:LINE", a variable or a flag. */
} ncrf_assignment;

typedef NCRF_ARRAY(ncrf_assignment) ncrf_layer; /* Starts zeroed. */

/* Copies `value` and `place`. */
ncrf_status ncrf_layer_add(ncrf_layer *layer, const ncrf_setting *row, const char *value,
                           const char *place, ncrf_error *err);
/* The last assignment to `key`, or NULL. */
const ncrf_assignment *ncrf_layer_find(const ncrf_layer *layer, const char *key);
/* A list that the layer names loses the items that it had before. */
ncrf_status ncrf_layer_apply(const ncrf_layer *layer, void *values, ncrf_error *err);
void ncrf_layer_free(ncrf_layer *layer);

/* Each fills an empty layer. An empty variable counts as unset, and `:` splits a list. */
ncrf_status ncrf_layer_from_environment(ncrf_layer *layer, const ncrf_setting *table,
                                        ncrf_error *err);
ncrf_status ncrf_layer_from_yaml(ncrf_layer *layer, const ncrf_setting *table, const char *name,
                                 ncrf_str yaml, ncrf_error *err);
ncrf_status ncrf_layer_from_file(ncrf_layer *layer, const ncrf_setting *table, const char *path,
                                 ncrf_error *err);

#endif
