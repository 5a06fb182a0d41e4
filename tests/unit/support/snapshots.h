/* Made-up models and temporary folders, for the tests of snapshots and of the models folder. */
#ifndef NCRF_TESTS_SNAPSHOTS_H
#define NCRF_TESTS_SNAPSHOTS_H

#include "base/files.h"
#include "model/model.h"

/* Fills a zeroed model that has 3 tags, 5 words and seeded weights, and rounds it. */
void make_tiny_model(ncrf_model *model, uint64_t seed);

/* cmocka's setup and teardown. The state is the path of an empty folder. */
int make_test_folder(void **state);
int remove_test_folder(void **state);
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_test_folder, remove_test_folder)

ncrf_path path_in(const char *dir, const char *name);
size_t count_entries(const char *dir);

#endif
