#include "src/check/descriptor_lives.h"

#include <fcntl.h>

#include <algorithm>
#include <string>

namespace tpe::checking {
namespace {

std::optional<Finding> misuse(int descriptor, const std::string& how, const Access& first, const char* first_deed,
                              const Access& second, const char* second_deed) {
  if (first.excuse != no_excuse || second.excuse != no_excuse) return std::nullopt;
  return Finding{
      .failure = check::Failure::expectation,
      .headline = "descriptor " + std::to_string(descriptor) + " " + how,
      .remarks = {{{.site = first.site, .thread = first.thread}, first_deed},
                  {{.site = second.site, .thread = second.thread}, second_deed}},
      .advice =
          "Its number may go to another file. To end a wait on a socket, call shutdown, and close it afterwards."};
}

}  // namespace

void DescriptorLives::open(int descriptor, const Access& access) {
  Life& life = lives_[descriptor];
  life.uses.clear();
  if (life.closing) life.reopening = access;
}

// A thread that has closed it itself gets EBADF, as it may expect to.
std::optional<Finding> DescriptorLives::use(int descriptor, const Access& access, const VectorClock& clock) {
  Life& life = lives_[descriptor];
  const bool was_reopened_unseen = life.closing && !life.reopening && fcntl(descriptor, F_GETFD) >= 0;
  if (was_reopened_unseen) life = {};
  if (life.closing && !life.reopening && life.closing->thread != access.thread)
    return misuse(descriptor, "is used after another thread has closed it", *life.closing, "closes it", access,
                  "uses it");
  if (life.reopening && !happens_before(*life.reopening, clock)) {
    return misuse(descriptor, "was closed, and is used after its number has gone to another file", *life.reopening,
                  "gets that number", access, "uses it");
  }
  std::erase_if(life.uses, [&](const Access& earlier) { return earlier.thread == access.thread; });
  life.uses.push_back(access);
  return std::nullopt;
}

std::optional<Finding> DescriptorLives::close(int descriptor, const Access& access, const VectorClock& clock) {
  const Life life = std::exchange(lives_[descriptor], {access, {}, {}});
  for (const Access& use : life.uses) {
    if (happens_before(use, clock)) continue;
    const char* const how = "is closed, and nothing makes another thread's use of it come first";
    if (std::optional<Finding> finding = misuse(descriptor, how, use, "uses it", access, "closes it")) return finding;
  }
  return std::nullopt;
}

}  // namespace tpe::checking
