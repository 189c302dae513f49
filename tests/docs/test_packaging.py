"""The Spack recipe and the Apptainer definition, as far as they go without either tool."""

import os
import re
import runpy
import sys
from types import SimpleNamespace

import pytest
from conftest import BUILD, ROOT
from installed import call

# Spack's name for each package that CMake looks for. The compiler brings OpenMP and threads.
SPACK_NAMES = {
    "CLI11": "cli11",
    "CUDAToolkit": "cuda",
    "HDF5": "hdf5",
    "Iconv": "iconv",
    "MPI": "mpi",
    "OpenMP": "cxx",
    "OpenSSL": "openssl",
    "Threads": "cxx",
    "ZLIB": "zlib-api",
    "fmt": "fmt",
    "nlohmann_json": "nlohmann-json",
    "yaml-cpp": "yaml-cpp",
}


class CMakePackage:
    """Spack's base class, for the spec `pagefall ~cuda ~managed`."""

    spec = SimpleNamespace(satisfies=lambda condition: condition.startswith("~"))

    def define(self, name, on):
        return f"-D{name}:BOOL={'ON' if on else 'OFF'}"

    def define_from_variant(self, name, variant):
        return self.define(name, self.spec.satisfies("+" + variant))


@pytest.fixture
def recipe(monkeypatch):
    """The recipe's class, and the names that it gave to each of Spack's directives."""
    told = {name: set() for name in ("conflicts", "depends_on", "variant", "version")}
    directives = {
        name: lambda spec, names=names, **_: names.add(re.split("[@ ]", spec)[0])
        for name, names in told.items()
    }
    cuda_package = type("CudaPackage", (), {"cuda_arch_values": ["90"]})
    for name, members in {
        "spack.package": directives,
        "spack_repo.builtin.build_systems.cmake": {"CMakePackage": CMakePackage},
        "spack_repo.builtin.build_systems.cuda": {"CudaPackage": cuda_package},
    }.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
    path = ROOT / "packaging/spack_repo/pagefall/packages/pagefall/package.py"
    return runpy.run_path(str(path))["Pagefall"], told


def section(name):
    definition = (ROOT / "packaging/pagefall.def").read_text()
    return re.search(rf"^%{name}\b.*\n((?:[^%\n].*\n|\n)*)", definition, re.M)[1]


def test_the_recipe_depends_on_all_that_the_build_and_the_analysis_need(recipe):
    package, told = recipe
    cmake = "".join((ROOT / f"cmake/{n}.cmake").read_text() for n in ("Compilers", "Dependencies"))
    needed = {SPACK_NAMES[name] for name in re.findall(r"find_package\(([\w-]+)", cmake)}
    python = re.search(r"^dependencies = .*", (ROOT / "analysis/pyproject.toml").read_text(), re.M)
    needed |= {"py-" + name for name in re.findall(r'"(\w+)>', python[0])}
    assert {"hdf5", "py-h5py"} <= needed <= told["depends_on"]
    assert package.git == ROOT.as_uri()


def test_the_definitions_sources_configure_with_the_recipes_options(recipe, tmp_path):
    call("sh", "-ec", section("setup"), cwd=ROOT, env={**os.environ, "APPTAINER_ROOTFS": tmp_path})
    call("bash", "-nc", section("post"))
    source, options = tmp_path / "usr/src/pagefall", recipe[0]().cmake_args()
    call("cmake", "-S", source, "-B", tmp_path / "build", *options)
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert "PAGEFALL_MANAGED:BOOL=OFF" in cache
    declared = re.findall(r"^option\((\w+)", (source / "CMakeLists.txt").read_text(), re.M)
    assert set(re.findall(r"PAGEFALL_\w+", " ".join(options) + section("post"))) <= set(declared)


def test_the_definitions_own_test_passes(pagefall, tmp_path):
    path = os.pathsep.join([str(BUILD), os.environ["PATH"]])
    variables = {"PATH": path, "PAGEFALL_PYTHON": sys.executable, "TMPDIR": str(tmp_path)}
    call("sh", "-c", section("test"), env=pagefall.environment(variables))
