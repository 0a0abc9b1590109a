add_library(sf_judge STATIC
  answers.c
  comparison.c
  coverage.c
  fast_path.c
  judge.c
  listing.c
  names.c
  readings.c
  scorecard.c
  stored_listings.c
  wrong_kind.c)
target_link_libraries(sf_judge PUBLIC sf_corpus)
target_include_directories(sf_judge PUBLIC ../include)
