# Listings leave out the columns that do not apply.
add_compile_options(-Wno-missing-field-initializers)

sf_add_unit_test(audit_edges_test SOURCES edges_test.c LIBRARIES sf_audit)

sf_add_test_program(planted_rules SOURCES planted_rules.c LIBRARIES sf_audit)
target_link_options(planted_rules PRIVATE
                    LINKER:--wrap=sf_inspect_site,--wrap=sf_audit_findings_add)

sf_add_live_test(audit OLDEST NEWEST
                 COMMAND env STOPPED_JAR=${PROJECT_BINARY_DIR}/tests/stopped.jar
                         PLANTED_RULES=$<TARGET_FILE:planted_rules>
                         ${CMAKE_CURRENT_SOURCE_DIR}/audit_test.sh)
