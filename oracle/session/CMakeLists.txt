add_library(sf_session STATIC
  attach_socket.c
  attach_target.c
  attachable.c
  foreign_root.c
  jstack.c
  launch.c
  mailbox.c
  session.c
  subprocess.c)
target_link_libraries(sf_session PUBLIC sf_protocol PRIVATE sf_image)
