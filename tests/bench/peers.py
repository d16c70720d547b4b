"""Builds the peers. They are compiled here and not by Bazel, so that one which is not installed is merely absent."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path("tests/bench")

Command = list[str]


def flags_for(prefix: Path | None) -> list[str]:
    return [f"-isystem{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"] if prefix else []


def try_to_build(build: Command) -> str | None:
    """Returns what went wrong."""
    try:
        result = subprocess.run(build, capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        return str(error)
    return result.stderr.strip().partition("\n")[0] if result.returncode != 0 else None


def build_peers(directory: Path, folly: Path | None, tbb: Path | None, taskflow: Path | None) -> dict[str, Command]:
    def cpp(name: str, source: str, *flags: str) -> tuple[Command, Command]:
        program = str(directory / name)
        compiler = ["g++", "-std=c++20", "-O2", "-DNDEBUG", "-I.", "-pthread"]
        return [*compiler, str(HERE / f"{source}_contender.cc"), "-o", program, *flags], [program]

    releases = [path.name.split("-")[1] for path in folly.glob("conda-meta/folly-*")] if folly else []
    folly_flags = [f'-DFOLLY_RELEASE="{next(iter(releases), "(system)")}"', "-DGLOG_USE_GLOG_EXPORT", *flags_for(folly)]
    recipes = {
        "JDK": (
            ["javac", "-d", str(directory), str(HERE / "JdkContender.java")],
            ["java", "-cp", str(directory), "JdkContender"],
        ),
        "folly": cpp("folly", "folly", *folly_flags, "-lfolly", "-lglog", "-lgflags", "-lfmt"),
        "oneTBB": cpp("tbb", "tbb", "-ltbb"),
        **({"newer oneTBB": cpp("newer_tbb", "tbb", *flags_for(tbb), "-ltbb")} if tbb else {}),
        "Taskflow": cpp("taskflow", "taskflow", *flags_for(taskflow)),
        "Asio": cpp("asio", "asio"),
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        errors = dict(zip(recipes, pool.map(try_to_build, (build for build, _ in recipes.values())), strict=True))
    for name, error in errors.items():
        if error is not None:
            print(f"ABSENT: {name}: {error}")
    return {name: run for name, (_, run) in recipes.items() if errors[name] is None}
