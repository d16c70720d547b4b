/* All that the runtime shows to the program. Above all it hides its copies of the standard library's inline functions,
   so that the program never runs one that lacks the instrumentation, and the runtime never runs one that has it. */
{
  global:
    _ZN3tpe5check6detail6replay*; _ZN3tpe5check6detail7explore*; _ZN3tpe5check6detail14search_program*;
    _ZN3tpe5check6expect*; _ZN3tpe5check6choose*; _ZN3tpe5check5reach*; _ZN3tpe5checkls*;
    _ZN3tpe7checked6detail8platform7checker*;
    /* Every C function that it defines is one that it replaces. */
    [a-z]*; __[a-z]*; _exit; _Exit; _longjmp;
    Annotate*; WTFAnnotate*; RunningOnValgrind; ValgrindSlowdown; ThreadSanitizerQuery;
    /* The compiled parts of the C++ library that it replaces. */
    _Znwm;
    _ZNSt13random_device9_M_getvalEv;
    _ZNSt8__detail15_List_node_base*;
    _ZSt??_Rb_tree_*;
    _ZNSt6thread15_M_start_thread*; _ZNSt6thread4joinEv; _ZNSt6thread6detachEv;
    _ZSt?sIcSt11char_traitsIcESaIcEERSt13basic_?stream*; _ZSt7getlineIc*; _ZSt16__ostream_insertIc*;
    _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv;
    _ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv;
  local:
    *;
};
