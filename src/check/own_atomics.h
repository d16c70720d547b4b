// Tells the program's own atomic operations from those inside the standard library and tpe. Those two are taken to keep
// their promises, and so always read the latest store.
#pragma once

#include <vector>

#include "src/check/call_tree.h"
#include "src/check/symbols.h"

namespace tpe::checking {

class OwnAtomics {
 public:
  SourceFrame::Owner owner_of(Site site, const CallTree& calls) {
    const auto [index, is_new] = numbers_.find_or_add(site.pc, site.callers);
    if (is_new) owners_.push_back(find_owner(site, calls));
    return owners_[index];
  }

 private:
  // That of the first caller outside <atomic>. Without debugging information, only its name can tell.
  static SourceFrame::Owner find_owner(Site site, const CallTree& calls) {
    for (const Address pc : calls.chain_of(site)) {
      for (const SourceFrame& frame : frames_at(pc)) {
        const std::string name = frame.file.empty() ? plain_name(frame.function) : "";
        if (is_in_atomic_header(frame) || name.starts_with("std::atomic") || name.starts_with("std::__atomic"))
          continue;
        const bool is_known = !frame.file.empty() || name.starts_with("std::") || name.starts_with("tpe::");
        return is_known ? frame.owner : SourceFrame::Owner::user;
      }
    }
    return SourceFrame::Owner::user;
  }

  IndexMap numbers_;
  std::vector<SourceFrame::Owner> owners_;
};

}  // namespace tpe::checking
