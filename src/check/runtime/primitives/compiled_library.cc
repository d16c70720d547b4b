// Accesses that the compiled parts of the C and C++ libraries make on the program's behalf: comparing, searching and
// formatting strings, and linking the nodes of a std::list.
#include <algorithm>
#include <cstdarg>
#include <cstddef>
#include <cstdio>

#include "src/check/runtime/call.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {

#define TPE_LIST_NODE(member) "_ZNSt8__detail15_List_node_base" member

struct ListNode {
  ListNode* next;
  ListNode* previous;
};

int on_memcmp(const void* a, const void* b, std::size_t size) asm("memcmp");
int on_bcmp(const void* a, const void* b, std::size_t size) asm("bcmp");
const char* on_memchr(const char* text, int byte, std::size_t size) asm("memchr");
std::size_t on_strlen(const char* text) asm("strlen");
int on_strcmp(const char* a, const char* b) asm("strcmp");
int on_snprintf(char* to, std::size_t room, const char* format, ...) asm("snprintf");
void on_hook(ListNode* node, ListNode* before) asm(TPE_LIST_NODE("7_M_hookEPS0_"));
void on_unhook(ListNode* node) asm(TPE_LIST_NODE("9_M_unhookEv"));
void on_transfer(ListNode* before, ListNode* first, ListNode* end) asm(TPE_LIST_NODE("11_M_transferEPS0_S1_"));

namespace {

void note(Call& call, const void* address, std::size_t size, Touch touch) {
  if (call && size > 0 && call.is_from_instrumented_library()) call.touch_plainly(address, size, touch);
}

std::size_t length_of(const char* text) { return TPE_REAL_NAMED(on_strlen, "strlen", nullptr)(text); }

int compare(Call& call, const void* a, const void* b, std::size_t size) {
  note(call, a, size, Touch::read);
  note(call, b, size, Touch::read);
  return TPE_REAL_NAMED(on_memcmp, "memcmp", nullptr)(a, b, size);
}

// The two links between this node and the one before it.
void note_cut_before(Call& call, ListNode* node) {
  note(call, static_cast<void*>(&node->previous), sizeof(void*), Touch::write);
  note(call, static_cast<void*>(&node->previous->next), sizeof(void*), Touch::write);
}

}  // namespace

int on_memcmp(const void* a, const void* b, std::size_t size) {
  Call call;
  return compare(call, a, b, size);
}

int on_bcmp(const void* a, const void* b, std::size_t size) {
  Call call;
  return compare(call, a, b, size);
}

const char* on_memchr(const char* text, int byte, std::size_t size) {
  Call call;
  const char* const found = TPE_REAL_NAMED(on_memchr, "memchr", nullptr)(text, byte, size);
  note(call, text, found == nullptr ? size : static_cast<std::size_t>(found - text) + 1, Touch::read);
  return found;
}

std::size_t on_strlen(const char* text) {
  Call call;
  const std::size_t length = length_of(text);
  note(call, text, length + 1, Touch::read);
  return length;
}

int on_strcmp(const char* a, const char* b) {
  Call call;
  if (call) {
    std::size_t same = 0;
    while (a[same] != '\0' && a[same] == b[same]) ++same;
    note(call, a, same + 1, Touch::read);
    note(call, b, same + 1, Touch::read);
  }
  return TPE_REAL_NAMED(on_strcmp, "strcmp", nullptr)(a, b);
}

int on_snprintf(char* to, std::size_t room, const char* format, ...) {
  Call call;
  std::va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(to, room, format, arguments);
  va_end(arguments);
  if (length >= 0) note(call, to, std::min(room, static_cast<std::size_t>(length) + 1), Touch::write);
  return length;
}

void on_hook(ListNode* node, ListNode* before) {
  Call call;
  note_cut_before(call, before);
  TPE_REAL_NAMED(on_hook, TPE_LIST_NODE("7_M_hookEPS0_"), nullptr)(node, before);
}

void on_unhook(ListNode* node) {
  Call call;
  note_cut_before(call, node);
  note_cut_before(call, node->next);
  TPE_REAL_NAMED(on_unhook, TPE_LIST_NODE("9_M_unhookEv"), nullptr)(node);
}

void on_transfer(ListNode* before, ListNode* first, ListNode* end) {
  Call call;
  if (before != end) {
    for (ListNode* const node : {before, first, end}) note_cut_before(call, node);
  }
  TPE_REAL_NAMED(on_transfer, TPE_LIST_NODE("11_M_transferEPS0_S1_"), nullptr)(before, first, end);
}

}  // namespace tpe::checking
