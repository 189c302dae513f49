"""The recipe for Spack 1.0 and later. It builds the checkout that it lies in."""

from pathlib import Path

from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Pagefall(CMakePackage, CudaPackage):
    """A benchmark runner for CUDA managed memory."""

    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("cuda", default=True, description="Build the CUDA device")
    variant("managed", default=True, description="Let a real GPU get managed memory")
    variant("nccl", default=False, when="+cuda", description="Exchange between ranks over NCCL")
    variant("python", default=True, description="Add what report and compare need")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("cli11", type="build")
    depends_on("nlohmann-json", type="build")
    depends_on("fmt@9:10")
    depends_on("hdf5@1.10:1.14 ~mpi")
    depends_on("iconv")
    depends_on("mpi")
    depends_on("openssl")
    depends_on("yaml-cpp")
    depends_on("zlib-api")
    depends_on("cuda@12.4:", when="+cuda")
    depends_on("nccl", when="+nccl")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"nccl cuda_arch={arch}", when=f"+nccl cuda_arch={arch}")

    depends_on("python@3.10:", type="run", when="+python")
    depends_on("py-fonttools@4.22:", type="run", when="+python")
    depends_on("py-h5py@3.6: ~mpi", type="run", when="+python")
    depends_on("py-matplotlib@3.6:", type="run", when="+python")
    depends_on("py-numpy@1.22:", type="run", when="+python")
    depends_on("py-pandas@1.5:", type="run", when="+python")

    conflicts("%gcc@:11", msg="Pagefall needs g++ 12")
    conflicts("cuda_arch=none", when="+nccl", msg="NCCL needs a cuda_arch")

    def cmake_args(self) -> "list[str]":
        arguments = [
            self.define("CMAKE_UNITY_BUILD", True),
            self.define("PAGEFALL_TESTS", False),
            self.define_from_variant("PAGEFALL_CUDA", "cuda"),
            self.define_from_variant("PAGEFALL_MANAGED", "managed"),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("CUDAToolkit_ROOT", self.spec["cuda"].prefix))
            if not self.spec.satisfies("cuda_arch=none"):
                architectures = self.spec.variants["cuda_arch"].value
                arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return arguments
