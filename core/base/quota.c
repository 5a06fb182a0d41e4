#include "base/quota.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"

/* The two versions of control groups keep the same two numbers in different places. */
typedef struct {
    const char *mount, *quota_file, *period_file;
    size_t period_field;
} hierarchy;

static const hierarchy version_1 = {"/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us", 0};
static const hierarchy version_2 = {"", "cpu.max", "cpu.max", 1};

/* A field of the file's line. 0 for a missing file, and for "max" and -1, which mean no limit. */
static size_t read_field(const char *folder, const char *name, size_t field)
{
    ncrf_path path = {""};
    if (ncrf_path_join(&path, folder, name, &(ncrf_error){0}) != NCRF_OK)
        return 0;
    FILE *file = fopen(path.text, "re");
    if (!file)
        return 0;
    char line[64];
    char *next = fgets(line, sizeof line, file);
    (void)fclose(file);
    long long value = 0;
    for (size_t i = 0; next && i <= field; i++)
        value = strtoll(next, &next, 10);
    return value > 0 ? (size_t)value : 0;
}

/* A container often has its own group mounted as the root, yet is told the group's path on the
 * host. The folders of that path are then missing, and the walk finds the quota at the top. */
static size_t tightest_above(const hierarchy *version, const char *mounts, const char *group)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%s%s/", mounts, version->mount, group);
    size_t top = strlen(mounts) + strlen(version->mount);
    size_t cores = SIZE_MAX;
    for (char *end = strrchr(folder, '/'); end && (size_t)(end - folder) >= top;
         end = strrchr(folder, '/')) {
        *end = '\0';
        size_t quota = read_field(folder, version->quota_file, 0);
        size_t period = read_field(folder, version->period_file, version->period_field);
        if (quota && period)
            cores = ncrf_min(cores, (quota - 1) / period + 1);
    }
    return cores;
}

/* A line is ID:CONTROLLERS:GROUP, and version 2's names no controller. */
static size_t quota_of_line(char *line, const char *mounts)
{
    (void)strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    const char *group = strsep(&line, "\n");
    if (!group)
        return SIZE_MAX;
    if (*controllers == '\0')
        return tightest_above(&version_2, mounts, group);
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return tightest_above(&version_1, mounts, group);
    return SIZE_MAX;
}

size_t ncrf_cpu_quota(const char *membership, const char *mounts)
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return SIZE_MAX;
    size_t cores = SIZE_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file))
        cores = ncrf_min(cores, quota_of_line(line, mounts));
    (void)fclose(file);
    return cores;
}
