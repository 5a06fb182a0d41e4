/* The processor time that Linux's control groups allow this process. */
#ifndef NCRF_BASE_QUOTA_H
#define NCRF_BASE_QUOTA_H

#include <stddef.h>

/* The tightest quota on the process's groups and on those above them, in cores and rounded up;
 * SIZE_MAX if there is none. `membership` is /proc/self/cgroup and `mounts` is /sys/fs/cgroup, or
 * stand-ins for them. Any thread may call it. */
size_t ncrf_cpu_quota(const char *membership, const char *mounts);

#endif
