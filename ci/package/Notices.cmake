# The notices of the libraries that are linked into what is installed. Each is copied from where the
# library came from. Shared libraries are not in a package, and keep their own.

set(SUREFOOT_NOTICES "" CACHE STRING "Further notices to install, as NAME=FILE;...")

# install_notice(NAME PLACE...): installs the first that exists.
function(install_notice name)
  foreach(place IN LISTS ARGN)
    if(EXISTS ${place})
      file(REAL_PATH ${place} place)
      install(FILES ${place} DESTINATION share/doc/surefoot/notices RENAME ${name}.txt)
      return()
    endif()
  endforeach()
  message(WARNING "Packages will lack the notice of ${name}: give -DSUREFOOT_NOTICES=${name}=FILE")
endfunction()

set(given)
foreach(notice IN LISTS SUREFOOT_NOTICES)
  string(REPLACE = ";" notice ${notice})
  install_notice(${notice})
  list(GET notice 0 name)
  list(APPEND given ${name})
endforeach()

if(SUREFOOT_SOURCES)
  install_notice(capstone ${sf_capstone_source}/LICENSE.TXT)
  install_notice(capstone-llvm ${sf_capstone_source}/LICENSE_LLVM.TXT)
elseif(NOT capstone IN_LIST given)
  install_notice(capstone /usr/share/doc/libcapstone-dev/copyright /usr/share/licenses/capstone/LICENSE.TXT)
endif()
# The command's demangler. Debian's notice leaves the licence's text to another file.
if(NOT SUREFOOT_AGENT_ONLY AND NOT libiberty IN_LIST given)
  install_notice(libiberty /usr/share/doc/libiberty-dev/copyright)
  install_notice(libiberty-LGPL-2.1 /usr/share/common-licenses/LGPL-2.1)
endif()
