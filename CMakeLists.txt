# Builds one flavour of Krait. The Makefile chooses the flavour and the folder; docs/building.md explains both.
cmake_minimum_required(VERSION 3.22)
project(krait C)

set(FLAVOUR optimised CACHE STRING "optimised, shared, dev, debug or release")
set(PROFILE "" CACHE STRING "For the release flavour: generate or use")
option(JIT "Compile hot code to machine code, on x86-64" ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_program(CMAKE_C_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_C_COMPILER_LAUNCHER)
    unset(CMAKE_C_COMPILER_LAUNCHER CACHE)
endif()
find_program(MOLD mold)

include_directories(include src)
add_compile_definitions(_GNU_SOURCE KRAIT_CORE)
if(FLAVOUR STREQUAL shared)
    set(placement -fPIC -fno-semantic-interposition)
else()
    set(placement -fno-pie)
    add_link_options(-no-pie)
endif()
add_compile_options(-std=gnu2x ${placement} -fvisibility=hidden -fno-strict-aliasing -fwrapv
                    -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers)
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
    # Clang counts as unused a variable that is there for its cleanup, and an inline function that a macro defines.
    add_compile_options(-Wno-unused-variable -Wno-unused-function)
elseif(NOT FLAVOUR STREQUAL dev)
    # After inlining, GCC imagines paths on which a function that raises returns success.
    set(imagined -Wno-maybe-uninitialized -Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds)
    add_compile_options(${imagined})
    add_link_options(${imagined})
endif()

# A private copy of GMP leaves extensions free to load another version, and to set its allocator.
if(FLAVOUR STREQUAL shared)
    set(GMP gmp) # the archive is not position-independent
else()
    find_library(GMP NAMES libgmp.a gmp REQUIRED)
endif()
set(own_symbols -rdynamic -Wl,--exclude-libs,libgmp.a)
add_link_options(${own_symbols})
link_libraries(${GMP} m)

if(FLAVOUR STREQUAL dev)
    set(flags -O1 -g)
    if(MOLD)
        add_link_options(-fuse-ld=mold)
    endif()
elseif(FLAVOUR STREQUAL fuzz)
    set(flags -O1 -gline-tables-only -D__SANITIZE_ADDRESS__ -fno-omit-frame-pointer -fsanitize=address)
elseif(FLAVOUR STREQUAL debug)
    set(flags -Og -g -DKRAIT_DEBUG -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(NOT FLAVOUR STREQUAL release)
    set(flags -O2 -g1 -DNDEBUG)
elseif(PROFILE STREQUAL generate)
    set(flags -O3 -g1 -DNDEBUG -fprofile-generate -Wno-error)
else()
    set(flags -O3 -g1 -DNDEBUG -flto=auto -fprofile-use -fprofile-correction -Wno-missing-profile -Wno-error)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
        # Given a profile, GCC favours rep stos and rep movs, which are slow to start, and most blocks are short.
        list(APPEND flags -mstringop-strategy=libcall)
    endif()
endif()
add_compile_options(${flags})
add_link_options(${flags})

# Bytecode caches are valid only for the compiler that wrote them.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS src/compiler/*.[ch] src/runtime/marshal/*.[ch])
add_custom_command(OUTPUT stamp.c DEPENDS scripts/stamp ${compiler_sources} COMMENT "Stamping the build"
                   COMMAND ${CMAKE_SOURCE_DIR}/scripts/stamp ${compiler_sources} > stamp.c)

# Plain objects rather than an archive: types and modules register themselves through linker sections.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
if(JIT AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set_source_files_properties(src/runtime/startup.c src/modules/sys/module.c PROPERTIES COMPILE_DEFINITIONS KRAIT_JIT)
else()
    list(FILTER sources EXCLUDE REGEX /src/jit/)
endif()
# The handlers of instructions jump to each other by tail calls, which sanitizers and profile counters prevent.
if(NOT FLAVOUR MATCHES "debug|fuzz")
    file(GLOB handlers CONFIGURE_DEPENDS src/vm/ops/*.c)
    set(handler_flags -O2 -DVM_TAIL_CALLS -fno-lto -fno-stack-protector -fcf-protection=none -fno-tree-vectorize)
    if(FLAVOUR STREQUAL release)
        list(APPEND handler_flags -fno-profile-arcs -fno-profile-values -fno-profile-use -fno-branch-probabilities)
    endif()
    set_source_files_properties(${handlers} PROPERTIES COMPILE_OPTIONS "${handler_flags}")
endif()
if(EXISTS ${CMAKE_SOURCE_DIR}/build/include/mpdecimal.h)
    file(GLOB decimal_sources src/modules/decimal/*.c)
    set_source_files_properties(${decimal_sources} PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_SOURCE_DIR}/build/include)
else()
    list(FILTER sources EXCLUDE REGEX /src/modules/decimal/)
endif()
# SECURITY.md says what is hardened, and why the rest is not. The builds for testing have checks of their own.
add_link_options(-Wl,-z,relro,-z,now,-z,noexecstack)
if(FLAVOUR MATCHES "optimised|shared|release")
    set(hardened ${sources})
    list(FILTER hardened INCLUDE REGEX "/src/(capi|cli|compiler|modules|runtime)/")
    set_property(SOURCE ${hardened} APPEND PROPERTY COMPILE_OPTIONS
                 -fstack-protector-strong -fstack-clash-protection -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
add_library(core OBJECT ${sources} stamp.c)

include(tests/robustness/programs.cmake)

if(FLAVOUR MATCHES "dev|fuzz" OR PROFILE STREQUAL generate)
    add_executable(krait $<TARGET_OBJECTS:core>)
else()
    # A first stage, which reads the start-up modules from the library, compiles them for the second to embed.
    if(PROFILE STREQUAL use)
        set(stage1 ${CMAKE_BINARY_DIR}/krait-instrumented)
    else()
        set(stage1 krait-stage1)
        add_executable(krait-stage1 $<TARGET_OBJECTS:core>)
    endif()
    add_custom_command(OUTPUT embedded.c DEPENDS ${stage1} scripts/embed.py COMMENT "Embedding the start-up modules"
                       COMMAND ${stage1} -I -S ${CMAKE_SOURCE_DIR}/scripts/embed.py embedded.c)
    add_executable(krait $<TARGET_OBJECTS:core> embedded.c)
endif()

# libkrait, for programs that embed Krait. They find the standard library through their run path. krait-config and
# krait.pc define ${folder} as the one that they are in.
if(FLAVOUR MATCHES "optimised|shared")
    if(FLAVOUR STREQUAL shared)
        add_library(embeddable SHARED $<TARGET_OBJECTS:core> embedded.c)
        set(embedding_flags -lkrait)
    else()
        # All of the archive must be linked, for the sake of those linker sections.
        add_library(embeddable STATIC $<TARGET_OBJECTS:core> embedded.c)
        set(embedding_flags -no-pie ${own_symbols} -Wl,--whole-archive,-l:libkrait.a,--no-whole-archive ${GMP} -lm)
    endif()
    set_target_properties(embeddable PROPERTIES OUTPUT_NAME krait)
    add_dependencies(embeddable krait)
    list(PREPEND embedding_flags [[-L${folder} -Xlinker -rpath=${folder}]]) # after -Wl, pkg-config leaves spaces bare
    list(JOIN embedding_flags " " embedding_flags)
    configure_file(packaging/krait.pc.in krait.pc @ONLY)
    configure_file(packaging/krait-config.in krait-config @ONLY)
endif()
