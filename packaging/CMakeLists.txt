# Installs and packs the tree that packaging/stage lays out. See docs/installing.md.
cmake_minimum_required(VERSION 3.22)
file(STRINGS ../include/patchlevel.h definition REGEX "define KRAIT_VERSION")
string(REGEX MATCH "[0-9.]+" version "${definition}")
project(krait VERSION ${version} DESCRIPTION "Python 3.14 with a JIT compiler" LANGUAGES NONE)

set(tree ${CMAKE_BINARY_DIR}/tree)
set(CMAKE_INSTALL_MESSAGE NEVER)
install(DIRECTORY ${tree}/ DESTINATION . USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME krait-${version}-linux-x86_64)
set(CPACK_PACKAGE_CONTACT "The Krait authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION python)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Krait runs Python programs and CPython's compiled extensions unchanged.
It is installed beside the system's Python, as the command krait.")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc, gdb, graphviz, libgmp-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, media-types, netbase, tzdata")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_SOURCE_DIR}/depends.cmake)
set(CPACK_KRAIT_EXECUTABLE ${tree}/lib/krait/bin/krait)
include(CPack)
