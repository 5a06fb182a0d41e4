/* CPU quotas, read from made-up copies of the kernel's files. */
#include <string.h>

#include "base/quota.h"
#include "support/check.h"
#include "support/snapshots.h"

static void put(const char *root, const char *folder, const char *name, const char *text)
{
    ncrf_error err = {0};
    ncrf_path place = path_in(root, folder);
    assert_ok(ncrf_folder_make(place.text, &err));
    ncrf_path file = path_in(place.text, name);
    assert_ok(ncrf_file_write(file.text, text, strlen(text), &err));
}

static size_t quota_of(const char *root, const char *membership)
{
    put(root, "proc", "cgroup", membership);
    ncrf_path file = path_in(root, "proc/cgroup");
    ncrf_path mounts = path_in(root, "sys");
    return ncrf_cpu_quota(file.text, mounts.text);
}

static void a_quota_is_rounded_up(void **state)
{
    const struct {
        const char *text;
        size_t cores;
    } cases[] = {{"1000 100000\n", 1},       {"100000 100000\n", 1},
                 {"150000 100000\n", 2},     {"400000 50000\n", 8},
                 {"max 100000\n", SIZE_MAX}, {"100000 0\n", SIZE_MAX},
                 {"100000\n", SIZE_MAX},     {"", SIZE_MAX}};
    for (size_t i = 0; i < NCRF_COUNT(cases); i++) {
        put(*state, "sys", "cpu.max", cases[i].text);
        assert_int_equal(quota_of(*state, "0::/\n"), cases[i].cores);
    }
}

static void the_tightest_group_above_counts(void **state)
{
    put(*state, "sys/pods", "cpu.max", "600000 100000\n");
    put(*state, "sys/pods/a:b", "cpu.max", "300000 100000\n");
    put(*state, "sys/pods/a:b/app", "cpu.max", "max 100000\n");
    put(*state, "sys/pods/other", "cpu.max", "100000 100000\n");
    put(*state, ".", "cpu.max", "100000 100000\n");
    assert_int_equal(quota_of(*state, "0::/pods/a:b/app\n"), 3);
    assert_int_equal(quota_of(*state, "0::/pods\n"), 6);
    assert_int_equal(quota_of(*state, "0::/\n"), SIZE_MAX);
}

static void version_1_is_found_by_its_controller(void **state)
{
    put(*state, "sys/cpu", "cpu.cfs_quota_us", "-1\n");
    put(*state, "sys/cpu", "cpu.cfs_period_us", "100000\n");
    put(*state, "sys/cpu/app", "cpu.cfs_quota_us", "250000\n");
    put(*state, "sys/cpu/app", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_of(*state, "3:cpuset:/\n2:cpuacct,cpu:/app\n0::/\n"), 3);
    assert_int_equal(quota_of(*state, "3:cpuset:/app\n2:cpuacct:/app\n1:cpu:/\n"), SIZE_MAX);
}

static void a_container_may_see_its_group_as_the_root(void **state)
{
    put(*state, "sys/cpu", "cpu.cfs_quota_us", "200000\n");
    put(*state, "sys/cpu", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_of(*state, "4:cpu,cpuacct:/docker/0123abcd\n"), 2);
}

static void without_groups_there_is_no_quota(void **state)
{
    ncrf_path missing = path_in(*state, "missing");
    assert_int_equal(ncrf_cpu_quota(missing.text, missing.text), SIZE_MAX);
    assert_int_equal(quota_of(*state, "\n0\n0:\n0::/app\n"), SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_quota_is_rounded_up),
        IN_FOLDER(the_tightest_group_above_counts),
        IN_FOLDER(version_1_is_found_by_its_controller),
        IN_FOLDER(a_container_may_see_its_group_as_the_root),
        IN_FOLDER(without_groups_there_is_no_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
