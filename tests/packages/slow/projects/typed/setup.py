from mypyc.build import mypycify
from setuptools import setup

setup(ext_modules=mypycify(["typed.py"], opt_level="0"), py_modules=[])
