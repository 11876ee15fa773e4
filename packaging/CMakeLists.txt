# Installs and packs the tree that packaging/stage lays out. See docs/installing.md.
cmake_minimum_required(VERSION 3.22)
file(STRINGS ../include/patchlevel.h definition REGEX "define KRAIT_VERSION")
string(REGEX MATCH "[0-9.]+" version "${definition}")
project(krait VERSION ${version} DESCRIPTION "Python 3.14 with a JIT compiler" LANGUAGES NONE)

set(tree ${CMAKE_BINARY_DIR}/tree)
set(CMAKE_INSTALL_MESSAGE NEVER)
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
file(REMOVE ${CMAKE_BINARY_DIR}/install_manifest.txt) # root may have written it
# A pip that the user has upgraded would be mixed with this one.
install(CODE [[
    set(packages "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/krait/lib/python3.14/site-packages")
    file(GLOB records "${packages}/pip-[0-9]*.dist-info")
    file(REMOVE_RECURSE "${packages}/pip" ${records})
]])
# Only Krait's own folders are named, because CMake resets the permissions of each that it copies.
install(DIRECTORY ${tree}/lib/krait DESTINATION lib USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${tree}/share/doc/krait DESTINATION share/doc)
install(FILES ${tree}/bin/krait ${tree}/bin/krait-config DESTINATION bin)
install(FILES ${tree}/lib/pkgconfig/krait.pc DESTINATION lib/pkgconfig)
install(FILES ${tree}/share/man/man1/krait.1.gz DESTINATION share/man/man1)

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
