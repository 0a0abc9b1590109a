foreach(name file_finder format merge text)
  sf_add_unit_test(replay_${name}_test SOURCES ${name}_test.c LIBRARIES sf_replay)
endforeach()
