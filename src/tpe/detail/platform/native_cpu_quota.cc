#include "tpe/detail/platform/native_cpu_quota.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>
#include <locale>

namespace TPE_NAMESPACE::detail::platform {
namespace {

constexpr int no_quota = std::numeric_limits<int>::max();

// In the program's locale, a space may be a separator of thousands.
std::ifstream numbers_in(const std::string& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

// A group with no quota says "max" in version 2, and -1 in version 1.
int quota_of(const std::string& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(numbers_in(group + "/cpu.max") >> quota >> period)) {
    numbers_in(group + "/cpu.cfs_quota_us") >> quota;
    numbers_in(group + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return no_quota;
  return static_cast<int>(std::min<std::int64_t>(((quota - 1) / period) + 1, no_quota));
}

// A container may be told the host's path to its group, and yet have that group mounted as the root.
int tightest_quota(const std::string& root, std::string path) {
  int tightest = quota_of(root);
  for (; path.starts_with('/'); path.erase(path.rfind('/'))) tightest = std::min(tightest, quota_of(root + path));
  return tightest;
}

}  // namespace

// A line is "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1.
std::optional<int> cpus_allowed_by_quota(const std::string& membership_file, const std::string& mount_point) {
  int tightest = no_quota;
  std::ifstream lines(membership_file);
  for (std::string number, controllers, path;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    tightest = std::min(tightest, tightest_quota(mount_point + "/" += controllers, path));
  }
  return tightest == no_quota ? std::nullopt : std::optional(tightest);
}

}  // namespace TPE_NAMESPACE::detail::platform
