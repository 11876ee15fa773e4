"""The build variables that sysconfig, installers and builders of extensions read."""

import os
import sys

_SOABI = "cpython-314-x86_64-linux-gnu"
_OPT = "-DNDEBUG -O2 -Wall"
_IS_INSTALLED = os.path.exists(f"{sys.base_prefix}/lib/libkrait.a")
_ARCHIVE_FOLDER = f"{sys.base_prefix}/{'lib' if _IS_INSTALLED else 'optimised'}"

build_time_vars: dict[str, str | int] = {
    "ABIFLAGS": "",
    "AR": "ar",
    "ARFLAGS": "rcs",
    "BINDIR": sys._base_executable.rpartition("/")[0],  # type: ignore[attr-defined]
    "BLDSHARED": "cc -shared",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": f"-fno-strict-overflow {_OPT}",
    "CONFIG_ARGS": "",
    "CPPFLAGS": "",
    "CXX": "c++",
    "EXE": "",
    "EXT_SUFFIX": f".{_SOABI}.so",
    "HAVE_VFORK": 1,
    "HOST_GNU_TYPE": "x86_64-pc-linux-gnu",
    "INCLUDEPY": f"{sys.base_prefix}/include/python3.14",
    "LDCXXSHARED": "c++ -shared",
    "LDFLAGS": "",
    "LDLIBRARY": "libkrait.a",
    "LDSHARED": "cc -shared",
    "LDVERSION": "3.14",
    "LIBDIR": f"{sys.base_prefix}/lib",
    "LIBPL": _ARCHIVE_FOLDER,
    "LIBPYTHON": "",
    "LIBRARY": "libkrait.a",
    "LIBS": "",
    "LINKFORSHARED": "-no-pie -rdynamic",
    "MACHDEP": "linux",
    "MULTIARCH": "x86_64-linux-gnu",
    "OPT": _OPT,
    "PLATLIBDIR": "lib",
    "PY_SSL_DEFAULT_CIPHERS": 1,
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "SHLIB_SUFFIX": ".so",
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "SOABI": _SOABI,
    "SYSLIBS": "-lm",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.14",
    "WITH_DOC_STRINGS": 1,
    "exec_prefix": sys.base_exec_prefix,
    "prefix": sys.base_prefix,
}
