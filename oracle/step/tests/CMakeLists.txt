sf_add_unit_test(shadow_test
  SOURCES shadow_test.c ../backlog.c ../code_events.c ../own_blobs.c ../own_jvm.c ../shadow.c
  LIBRARIES sf_judge sf_jni ${CMAKE_DL_LIBS})
