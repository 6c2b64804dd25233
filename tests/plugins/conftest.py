"""Both plugins' engine-free cores, compiled as they ship, behind one way of calling them."""

import json
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import grpc
import pytest

from headsmith.orchestrator.processes import ServerProcess, running
from tests.deploy.programs import ROOT, TOOLS, environment, run

HERE = Path(__file__).parent
STATUSES = {code.value[0]: code.name for code in grpc.StatusCode}


@dataclass
class Outcome:
    status: str
    error: str
    lines: dict[str, list[str]]


@dataclass
class Core:
    engine: str
    program: list

    def start(self, controls=None, **arguments):
        """Ask for a head. `driver.cpp` and `Driver.cs` say what the arguments are."""
        arguments = {"name": "head", "attempts": 1} | arguments | {f"+{k}": v for k, v in (controls or {}).items()}
        command = [*self.program, *(f"{name}={value}" for name, value in arguments.items())]
        variables = environment(DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1", DOTNET_EnableDiagnostics="0", LANG="C.UTF-8")
        return subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True)

    def download(self, **arguments):
        process = self.start(**arguments)
        lines = defaultdict(list)
        for line in process.communicate()[0].splitlines():
            name, _, value = line.partition("=")
            lines[name].append(value)
        assert process.returncode == 0
        return Outcome(STATUSES[int(lines["status"][0])], lines["error"][0], lines)


@pytest.fixture(scope="session")
def unreal_core(tmp_path_factory):
    source, build = ROOT / "clients/unreal/Core", TOOLS / "build/unreal-core"
    installed = tmp_path_factory.mktemp("unreal")
    run("cmake", "-S", source, "-B", build, "-DCMAKE_CXX_FLAGS=-O0 -Wall -Wextra -Werror")
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", installed)
    library = installed / "lib/libheadsmith_client.so"
    run(
        "g++",
        "-std=c++17",
        HERE / "driver.cpp",
        "-I",
        source / "include",
        library,
        f"-Wl,-rpath,{library.parent}",
        "-o",
        installed / "driver",
    )
    return Core("unreal", [installed / "driver"])


@pytest.fixture(scope="session")
def unity_core(tmp_path_factory):
    """The core is held to what Unity has: C# 9 and .NET Standard 2.1. Only the driver uses .NET 8."""
    build = tmp_path_factory.mktemp("unity")
    protobuf = shutil.copy(TOOLS / "protobuf-csharp/Google.Protobuf.dll", build)
    core, driver = build / "Headsmith.Core.dll", build / "Driver.dll"
    compile_ = ["csc", "-warnaserror", f"-reference:{protobuf}"]
    sources = (ROOT / "clients/unity/Core").rglob("*.cs")
    run(*compile_, f"@{TOOLS}/dotnet/netstandard.rsp", "-target:library", f"-out:{core}", *sources)
    run(*compile_, f"@{TOOLS}/dotnet/netcore.rsp", f"-reference:{core}", f"-out:{driver}", HERE / "Driver.cs")
    runtime = {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}
    (build / "Driver.runtimeconfig.json").write_text(json.dumps(runtime))
    return Core("unity", ["dotnet", driver])


@pytest.fixture(params=["unreal", "unity"])
def core(request):
    return request.getfixturevalue(f"{request.param}_core")


@pytest.fixture(scope="module")
def address(pack):
    """Of a live `headsmith serve`."""
    with running(server := ServerProcess.headsmith("all", pack)):
        yield f"localhost:{server.port}"
