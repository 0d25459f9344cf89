"""How to compile the extensions that pyproject.toml lists."""

import os
import subprocess

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORES = os.cpu_count() or 1
# Holds Cython's support for memoryviews, which would otherwise be compiled into every extension.
SUPPORT = "dctbg._cython"
# NEON on 32-bit ARM flushes tiny floats to zero, so GCC uses it only if asked. Sums keep their order.
NEON_FLOATS = ["-funsafe-math-optimizations", "-fno-associative-math", "-fsigned-zeros"]


def flags_for(compiler: list[str]) -> list[str]:
    flags = ["-fwrapv"]
    if "-O" not in os.environ.get("CFLAGS", ""):
        flags += ["-O3", "-g0"]
    if "#define __arm__ " in subprocess.check_output([*compiler, "-dM", "-E", "-xc", os.devnull], text=True):
        flags += NEON_FLOATS
    return flags


class Build(build_ext):
    def build_extensions(self) -> None:
        translations = cythonize(
            self.extensions,
            shared_utility_qualified_name=SUPPORT,
            build_dir="build/cython",
            nthreads=CORES,
            quiet=True,
        )
        flags = flags_for(self.compiler.compiler_so)
        for extension, translation in zip(self.extensions, translations, strict=True):
            extension.sources = translation.sources
            extension.extra_compile_args = flags + extension.extra_compile_args
        self.parallel = CORES
        super().build_extensions()


if __name__ == "__main__":
    setup(ext_modules=[Extension(SUPPORT, [])], cmdclass={"build_ext": Build})
