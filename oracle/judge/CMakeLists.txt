add_library(sf_judge STATIC
  answers.c
  coverage.c
  fast_path.c
  judge.c
  listing.c
  names.c
  scorecard.c
  stored_listings.c)
target_link_libraries(sf_judge PUBLIC sf_corpus)
target_include_directories(sf_judge PUBLIC ../include)
