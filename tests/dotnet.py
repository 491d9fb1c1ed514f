"""Compiles C# with conda-forge's .NET SDK. It calls the compiler itself, which needs no project and no network."""

import functools
import json
import pathlib
import subprocess

ROOT = pathlib.Path(__file__).resolve().parent.parent
QUIET = ["env", "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"]


@functools.cache
def dotnet_folder() -> pathlib.Path:
    prefix = subprocess.check_output([ROOT / "scripts" / "conda", "dotnet", "dotnet-sdk"], text=True).strip()
    return pathlib.Path(prefix) / "lib" / "dotnet"


def compile_csharp(source: pathlib.Path, folder: pathlib.Path) -> list[str | pathlib.Path]:
    """Returns the command that runs the program."""
    dotnet: list[str | pathlib.Path] = [*QUIET, dotnet_folder() / "dotnet"]
    compiler = next(dotnet_folder().glob("sdk/*/Roslyn/bincore/csc.dll"))
    references = [f"-r:{path}" for path in dotnet_folder().glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/System*.dll")]
    program = folder / f"{source.stem}.dll"
    subprocess.run([*dotnet, compiler, "-nologo", "-optimize", f"-out:{program}", *references, source], check=True)
    version = next(dotnet_folder().glob("shared/Microsoft.NETCore.App/*")).name
    options = {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": version}}}
    program.with_suffix(".runtimeconfig.json").write_text(json.dumps(options))
    return [*dotnet, program]
