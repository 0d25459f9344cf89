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
CLANG_SPELLING = {"-fsingle-precision-constant": "-cl-single-precision-constant"}


def flags_for(extension: Extension, macros: str) -> list[str]:
    """`macros` is what the compiler predefines, which is right even for a cross-compiler."""
    flags = ["-fwrapv"]
    if "-O" not in os.environ.get("CFLAGS", ""):
        flags += ["-O3", "-g0"]
    if "#define __arm__ " in macros:
        flags += NEON_FLOATS
    flags += extension.extra_compile_args
    if "#define __clang__ " in macros:
        flags = [CLANG_SPELLING.get(flag, flag) for flag in flags]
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
        compiler = self.compiler.compiler_so
        macros = subprocess.check_output([*compiler, "-dM", "-E", "-xc", os.devnull], text=True)
        for extension, translation in zip(self.extensions, translations, strict=True):
            extension.sources = translation.sources
            extension.extra_compile_args = flags_for(extension, macros)
        self.parallel = CORES
        super().build_extensions()


if __name__ == "__main__":
    setup(ext_modules=[Extension(SUPPORT, [])], cmdclass={"build_ext": Build})
