from pybind11.setup_helpers import Pybind11Extension
from setuptools import setup

setup(ext_modules=[Pybind11Extension("bound", ["bound.cpp"], extra_compile_args=["-O0"])])
