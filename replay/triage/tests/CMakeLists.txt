sf_add_unit_test(triage_test SOURCES triage_test.c LIBRARIES sf_triage)
