// The links of std::list, std::map and std::set, which are kept by compiled parts of the C++ library, the
// strings that its streams read and write, and dynamic_cast.
#include <string>

#include "src/check/primitives/seen.h"

namespace tpe::checking {

struct ListNode {
  ListNode* next;
  ListNode* previous;
};

// A tree's header is one too: its parent is the root, and its children are the first node and the last.
struct TreeNode {
  int colour;
  TreeNode* parent;
  TreeNode* left;
  TreeNode* right;
};

namespace {

template <class Node>
void note(Call& call, Node* const& link, Touch touch) {
  call.touch_for_caller(static_cast<const void*>(&link), sizeof(void*), touch);
}

// The two links between this node and the one before it.
void note_cut_before(Call& call, ListNode* node) {
  note(call, node->previous, Touch::write);
  note(call, node->previous->next, Touch::write);
}

void note_transfer(Call& call, ListNode* before, ListNode* first, ListNode* end) {
  if (before == end) return;
  for (ListNode* const node : {before, first, end}) note_cut_before(call, node);
}

void note_swap(Call& call, ListNode* a, ListNode* b) {
  for (ListNode* const node : {a, a->next, b, b->next}) note_cut_before(call, node);
}

void note_reversal(Call& call, ListNode* end) {
  note_cut_before(call, end);
  for (ListNode* node = end->next; node != end; node = node->next) note_cut_before(call, node);
}

// Any change may turn the tree about its root, which every search reads.
void note_insertion(Call& call, bool is_left, TreeNode* parent, TreeNode* header) {
  note(call, header->parent, Touch::write);
  note(call, is_left ? parent->left : parent->right, Touch::write);
  if (parent == header->right && !is_left) note(call, header->right, Touch::write);
  if (parent == header->left && is_left) note(call, header->left, Touch::write);
}

void note_erasure(Call& call, TreeNode* node, TreeNode* header) {
  note(call, header->parent, Touch::write);
  note(call, node->parent->left == node ? node->parent->left : node->parent->right, Touch::write);
  if (node == header->left) note(call, header->left, Touch::write);
  if (node == header->right) note(call, header->right, Touch::write);
}

// A move to the next node goes down to the right and then all the way left, or else up. One backwards is its mirror.
void note_move(Call& call, TreeNode* node, TreeNode* TreeNode::* ahead, TreeNode* TreeNode::* back) {
  note(call, node->*ahead, Touch::read);
  const bool is_header = node->parent == nullptr || (node->colour == 0 && node->parent->parent == node);
  if (is_header) return note(call, node->right, Touch::read);
  for (TreeNode* child = node; node->*ahead == nullptr; child = child->parent) {
    note(call, child->parent->*ahead, Touch::read);
    if (child->parent->*ahead != child) break;
  }
  for (node = node->*ahead; node != nullptr; node = node->*back) note(call, node->*back, Touch::read);
}

// The length stands for the whole object.
void note_string(Call& call, const std::string* text, Touch touch) {
  call.touch_for_caller(reinterpret_cast<const char*>(text) + sizeof(char*), sizeof(std::size_t), touch);
  call.touch_for_caller(text->data(), text->size(), touch);
}

}  // namespace

#define TPE_MOVE(name, symbol, ahead, back) \
  TPE_SEEN(TreeNode*, name, symbol, (TreeNode * node), (node), note_move(call, node, &TreeNode::ahead, &TreeNode::back))

TPE_SEEN(void, on_hook, "_ZNSt8__detail15_List_node_base7_M_hookEPS0_", (ListNode * node, ListNode* before),
         (node, before), note_cut_before(call, before))
TPE_SEEN(void, on_unhook, "_ZNSt8__detail15_List_node_base9_M_unhookEv", (ListNode * node), (node),
         (note_cut_before(call, node), note_cut_before(call, node->next)))
TPE_SEEN(void, on_transfer, "_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_",
         (ListNode * before, ListNode* first, ListNode* end), (before, first, end),
         note_transfer(call, before, first, end))
TPE_SEEN(void, on_swap, "_ZNSt8__detail15_List_node_base4swapERS0_S1_", (ListNode * a, ListNode* b), (a, b),
         note_swap(call, a, b))
TPE_SEEN(void, on_reverse, "_ZNSt8__detail15_List_node_base10_M_reverseEv", (ListNode * end), (end),
         note_reversal(call, end))

TPE_SEEN(void, on_insert, "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_",
         (bool is_left, TreeNode* node, TreeNode* parent, TreeNode* header), (is_left, node, parent, header),
         note_insertion(call, is_left, parent, header))
TPE_SEEN(TreeNode*, on_erase, "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_",
         (TreeNode * node, TreeNode* header), (node, header), note_erasure(call, node, header))
TPE_MOVE(on_next, "_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base", right, left)
TPE_MOVE(on_const_next, "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base", right, left)
TPE_MOVE(on_previous, "_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base", left, right)
TPE_MOVE(on_const_previous, "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base", left, right)

TPE_SEEN(void*, on_dynamic_cast, "__dynamic_cast", (void* object, void* from, void* to, std::ptrdiff_t hint),
         (object, from, to, hint), call.touch_for_caller(object, sizeof(void*), Touch::read))

#define TPE_STREAMS_STRING(name, symbol, touch)                                                   \
  TPE_SEEN(void*, name, symbol, (void* stream, std::string* text, char end), (stream, text, end), \
           note_string(call, text, touch))
#define TPE_OF_CHAR "IcSt11char_traitsIcESaIcEERSt13basic_"
#define TPE_AND_STRING "NSt7__cxx1112basic_stringIS4_S5_T1_EE"

TPE_STREAMS_STRING(on_put_string, "_ZStls" TPE_OF_CHAR "ostreamIT_T0_ES7_RK" TPE_AND_STRING, Touch::read)
TPE_STREAMS_STRING(on_get_word, "_ZStrs" TPE_OF_CHAR "istreamIT_T0_ES7_R" TPE_AND_STRING, Touch::write)
TPE_STREAMS_STRING(on_get_line, "_ZSt7getline" TPE_OF_CHAR "istreamIT_T0_ES7_R" TPE_AND_STRING, Touch::write)
TPE_STREAMS_STRING(on_get_until, "_ZSt7getline" TPE_OF_CHAR "istreamIT_T0_ES7_R" TPE_AND_STRING "S4_", Touch::write)
TPE_SEEN(void*, on_put_text, "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l",
         (void* stream, const char* text, std::size_t size), (stream, text, size),
         call.touch_for_caller(text, size, Touch::read))

}  // namespace tpe::checking
