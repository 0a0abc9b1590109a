add_library(sf_hserr_testing STATIC reading.c)
target_link_libraries(sf_hserr_testing PUBLIC sf_read_hserr PkgConfig::cmocka)

sf_add_unit_test(hserr_test SOURCES hserr_test.c LIBRARIES sf_hserr_testing)
sf_add_live_test(hserr_crash_test SOURCES crash_test.c LIBRARIES sf_hserr_testing)

set(SUREFOOT_SAMPLE_LOGS "" CACHE PATH
    "A folder of other people's hs_err logs to test on")
sf_add_unit_test(hserr_samples_test SOURCES samples_test.c LIBRARIES sf_hserr_testing)
set_tests_properties(hserr_samples_test PROPERTIES
                     ENVIRONMENT SUREFOOT_SAMPLE_LOGS=${SUREFOOT_SAMPLE_LOGS} SKIP_RETURN_CODE 77)
