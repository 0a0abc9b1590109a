add_library(sf_show STATIC
  crash_summary.c
  explain.c
  findings_text.c
  folded_stack.c
  folded_text.c
  folding.c
  input.c
  jstack_text.c
  junit.c
  markup.c
  message.c
  rule_text.c
  stack_json.c
  stack_text.c
  style.c)
target_link_libraries(sf_show PUBLIC sf_diagnose sf_diagnose_hangs)
