#include "src/check/excuses.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "src/check/address_space.h"
#include "src/check/symbols.h"

namespace tpe::checking {
namespace {

// A static's constructor may declare one on any real thread.
std::mutex lasting_mutex;
constinit std::vector<Range> lasting_benign;

bool holds(const std::vector<Range>& ranges, Address address) {
  return std::ranges::any_of(ranges, [address](const Range& range) { return address - range.start < range.size; });
}

// libstdc++ 12 reads the pointer of an atomic<shared_ptr> under a lock that it then releases with relaxed order. That
// is a race by the letter, which its users can do nothing about.
bool is_inside_atomic_shared_ptr(const Access& access, const CallTree& calls) {
  for (const Address pc : calls.chain_of(access.site)) {
    for (const SourceFrame& frame : frames_at(pc)) {  // at -O0 a file may not be known
      if (frame.file.ends_with("/shared_ptr_atomic.h") || frame.function.find("_Sp_atomic") != std::string::npos)
        return true;
      if (!frame.file.empty() && frame.owner != SourceFrame::Owner::system) return false;
    }
  }
  return false;
}

bool is_race_of_atomic_shared_ptr(const Access& read, const Access& write, const CallTree& calls) {
  return read.touch == Touch::read && write.touch == Touch::write && is_inside_atomic_shared_ptr(read, calls) &&
         is_inside_atomic_shared_ptr(write, calls);
}

bool matches_stack(const Suppression& suppression, const std::vector<Address>& chain) {
  for (const Address pc : chain) {
    if (is_in_checker(pc)) continue;
    if (suppression.matches(library_name_at(pc))) return true;
    for (const SourceFrame& frame : frames_at(pc)) {
      if (suppression.matches(frame.function) || suppression.matches(frame.file)) return true;
      if (suppression.is_for_top_frame) return false;
    }
    if (suppression.matches(symbol_at(pc))) return true;
    if (suppression.is_for_top_frame) return false;
  }
  return false;
}

}  // namespace

bool Excuses::excuse(const Access& access, const Conflict& conflict, const CallTree& calls) {
  const Access& earlier = conflict.earlier;
  if (earlier.touch == Touch::free) return false;
  const Address address = conflict.address();
  if (is_race_of_atomic_shared_ptr(access, earlier, calls) || is_race_of_atomic_shared_ptr(earlier, access, calls) ||
      is_coverage_counter(address) || access.excuse == in_handler || earlier.excuse == in_handler) {
    return true;
  }
  if (access.excuse == annotated || earlier.excuse == annotated || is_benign(conflict)) {
    has_used_annotation_ = true;
    return true;
  }
  const Suppression* const suppression = access.excuse == suppressed    ? suppression_for(access.site, calls)
                                         : earlier.excuse == suppressed ? suppression_for(earlier.site, calls)
                                                                        : suppression_for(variable_at(address));
  if (suppression != nullptr) used_suppressions_.insert(suppression->line());
  return suppression != nullptr;
}

const Suppression* Excuses::suppression_for(Site site, const CallTree& calls) {
  const auto [number, is_new] = site_numbers_.find_or_add(site.pc, site.callers);
  if (is_new) {
    const std::vector<Address> chain = calls.chain_of(site);
    const auto found =
        std::ranges::find_if(suppressions_, [&](const Suppression& each) { return matches_stack(each, chain); });
    by_site_.push_back(found == suppressions_.end() ? nullptr : &*found);
  }
  return by_site_[number];
}

const Suppression* Excuses::suppression_for(const std::string& variable) const {
  const auto found = std::ranges::find_if(
      suppressions_, [&](const Suppression& each) { return !each.is_for_top_frame && each.matches(variable); });
  return found == suppressions_.end() ? nullptr : &*found;
}

bool Excuses::is_benign(const Conflict& conflict) const {
  const std::lock_guard lock(lasting_mutex);
  for (Address address = conflict.word; address < conflict.word + sizeof(Address); ++address) {
    const bool is_shared = ((conflict.bytes >> (address - conflict.word)) & 1) != 0;
    if (is_shared && !holds(benign_, address) && !holds(lasting_benign, address)) return false;
  }
  return true;
}

bool Excuses::has_any() const {
  const std::lock_guard lock(lasting_mutex);
  return has_suppressions() || !benign_.empty() || !lasting_benign.empty();
}

void Excuses::allow_for_good(Range range) {
  const std::lock_guard lock(lasting_mutex);
  const auto is_same = [range](const Range& known) { return known.start == range.start && known.size == range.size; };
  if (std::ranges::none_of(lasting_benign, is_same)) lasting_benign.push_back(range);
}

bool is_coverage_counter(Address address) {
  if (AddressSpace::part_at(address) != AddressSpace::Part::none) return false;
  const std::string& name = variable_at(address);
  return name.starts_with("__gcov") || name.starts_with("__llvm_gcov") || name.starts_with("__profc_");
}

}  // namespace tpe::checking
