target_sources(surefoot-probe PRIVATE
  code_events.c
  own_blobs.c
  own_jvm.c)
