#pragma once

#include <optional>
#include <string>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail::platform {

// The tightest CPU quota of this process's control group and of those above it, in CPUs, rounded up. The arguments are
// the paths of /proc/self/cgroup and /sys/fs/cgroup. Both versions of control groups are read.
std::optional<int> cpus_allowed_by_quota(const std::string& membership_file, const std::string& mount_point);

}  // namespace TPE_NAMESPACE::detail::platform
