/* patchlevel.h: the language version and the version of Krait. */
#pragma once

#define PY_RELEASE_LEVEL_ALPHA 0xA
#define PY_RELEASE_LEVEL_BETA 0xB
#define PY_RELEASE_LEVEL_GAMMA 0xC
#define PY_RELEASE_LEVEL_FINAL 0xF
#define PY_MAJOR_VERSION 3
#define PY_MINOR_VERSION 14
#define PY_MICRO_VERSION 7
#define PY_RELEASE_LEVEL PY_RELEASE_LEVEL_FINAL
#define PY_RELEASE_SERIAL 0
#define PY_VERSION "3.14.7"
#define Py_PACK_FULL_VERSION(major, minor, micro, level, serial) \
    ((major) << 24 | (minor) << 16 | (micro) << 8 | (level) << 4 | (serial))
#define Py_PACK_VERSION(major, minor) Py_PACK_FULL_VERSION(major, minor, 0, 0, 0)
#define PY_VERSION_HEX 0x030E07F0

#define KRAIT_VERSION "0.1.0"
