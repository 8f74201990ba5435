"""Worktrees: from a send to the first test result, beside git and an installer; and what size costs.

The projects come from the registries, once, and are installed again from warm caches. Harness is warm.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from measure import Sample, interleave, show, target, timed
from rig import TARGET, Rig

ROUNDS = 5
TRACKED_FILES = 8_000
DEPENDENCY_FILES = 100_000


@dataclass
class Project:
    files: dict[str, str]
    install: str
    reinstall: str
    test: str


def node_files(own: str) -> dict[str, str]:
    tools = {"typescript": "5.9.2", "eslint": "9.35.0", "mocha": "11.7.2"}
    root = {"workspaces": ["sum"], "scripts": {"test": "mocha test.js"}, "devDependencies": tools | {"sum": own}}
    return {
        ".gitignore": "node_modules",
        "package.json": json.dumps(root),
        "sum/package.json": json.dumps({"name": "sum", "version": "1.0.0", "dependencies": {"lodash": "4.17.21"}}),
        "sum/index.js": "module.exports = require('lodash/sum')",
        "test.js": "it('adds', () => require('assert').equal(require('sum')([1, 2]), 3))",
    }


def python_files(backend: str, module: str) -> dict[str, str]:
    needs = 'requires-python = ">=3.10"\ndependencies = ["pytest==8.4.2", "flask==3.1.2"]'
    project = f'name = "app"\nversion = "1"\n{needs}'
    return {
        ".gitignore": ".venv\n__pycache__\n*.egg-info",
        "pyproject.toml": f'[project]\n{project}\n[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{module}"',
        "src/app/__init__.py": "import flask\nserver = flask.Flask('app')",
        "tests/test_app.py": "import app\ndef test_name(): assert app.server.name == 'app'",
    }


PIP = "python3 -m venv .venv && .venv/bin/pip install -e ."
PROJECTS = {
    "npm": Project(node_files("*"), "npm install", "npm ci --prefer-offline", "npm test"),
    "pnpm": Project(
        node_files("workspace:*") | {"pnpm-workspace.yaml": "packages: [sum]"},
        "pnpm install",
        "pnpm install --frozen-lockfile --prefer-offline",
        "pnpm test",
    ),
    "pip": Project(python_files("setuptools", "setuptools.build_meta"), PIP, PIP, ".venv/bin/pytest"),
    "uv": Project(python_files("uv_build", "uv_build"), "uv sync", "uv sync --frozen", "uv run pytest"),
    "Cargo": Project(
        {
            ".gitignore": "target",
            "Cargo.toml": '[package]\nname = "app"\nedition = "2021"\n[dependencies]\nserde_json = "1"',
            "src/lib.rs": '#[test] fn prints() { assert_eq!(serde_json::json!([1]).to_string(), "[1]") }',
        },
        "cargo fetch",
        "true",
        "cargo test --lib",
    ),
}


def worktrees(rig: Rig) -> None:
    use_package_managers(rig)
    rig.cli_task()
    ratios = [beside_git(rig, name, project) for name, project in PROJECTS.items()]
    target("times faster, geometric mean", geometric_mean(ratios), at_least=3)
    target("times faster, at the least", min(ratios), at_least=1)
    many_tracked_files(rig)
    many_dependency_files(rig)


def beside_git(rig: Rig, name: str, project: Project) -> float:
    with repository(rig, name, project.files, f"{project.install} && {project.test}"):
        by_hand = f"git worktree add -q --detach ../by-hand && cd ../by-hand && {project.reinstall} && {project.test}"
        clear = "rm -rf ../by-hand; git worktree prune"
        contestants = {
            "run --worktree --check": with_clean_up(rig, "run", "--check", project.test),
            "git worktree add, install, test": timed(lambda: shell(rig, by_hand), lambda: shell(rig, clear)),
        }
        ours, theirs = show(f"To the first test result: {name}", interleave(ROUNDS, contestants)).values()
        shell(rig, clear)
    return theirs / ours


def many_tracked_files(rig: Rig) -> None:
    files = {f"{number // 50}/{number}.txt": f"{number}\n" * 200 for number in range(TRACKED_FILES)}
    with repository(rig, "tracked", files | {"AGENTS.md": "Be brief."}):
        contestants = {
            "send --worktree returns": with_clean_up(rig, "send"),
            "run --worktree --check true": with_clean_up(rig, "run", "--check", "true"),
        }
        show(f"A checkout of {TRACKED_FILES:,} files", interleave(ROUNDS, contestants))


def many_dependency_files(rig: Rig) -> None:
    files = {f"node_modules/{n // 100}/{n // 10}/{n}.js": f"{n}\n" * 500 for n in range(DEPENDENCY_FILES)}
    last = list(files)[-1]
    with repository(rig, "dependencies", files | {".gitignore": "node_modules"}):
        contestants = {
            "send --worktree returns": with_clean_up(rig, "send"),
            "run --worktree --check": with_clean_up(rig, "run", "--check", f"test -f {last}"),
            "merge": lambda: time_merge(rig),
        }
        show(f"{DEPENDENCY_FILES:,} files of dependencies", interleave(3, contestants, warm_ups=0))


def with_clean_up(rig: Rig, *command: str) -> Sample:
    """Times a command that starts a worktree. What it leaves to the background ends off the clock."""

    def sample() -> float:
        started = time.perf_counter()
        run = rig.json(*command, "--worktree", "@say pong")
        spent = (time.perf_counter() - started) * 1000
        rig.baton("wait", run["run_id"])
        rig.baton("merge", "--discard", run["run_id"])
        rig.baton("worktree", "sweep")
        return spent

    return sample


def time_merge(rig: Rig) -> float:
    run = rig.json("run", "--worktree", '@tool bash {"command": "date +%N > new", "description": "work"}')
    spent = timed(lambda: rig.baton("merge", run["run_id"]))()
    rig.baton("worktree", "sweep")
    return spent


@contextmanager
def repository(rig: Rig, name: str, files: dict[str, str], install: str = "true") -> Iterator[None]:
    """Makes the rig's project a new repository for a while."""
    usual, rig.project = rig.project, rig.root / "projects" / name
    for path, text in files.items():
        (rig.project / path).parent.mkdir(parents=True, exist_ok=True)
        (rig.project / path).write_text(text + "\n")
    shell(rig, f"git init -q && {install} && git add . && git -c user.name=a -c user.email=a@b commit -qm first")
    yield
    shutil.rmtree(rig.project)
    rig.project = usual


def use_package_managers(rig: Rig) -> None:
    """Gives the rig's user the tools, and this machine's way to the registries."""
    tools, home = rig.root / "bin", Path.home()
    tools.mkdir()
    (tools / "uv").symlink_to(TARGET / "tools/uv/bin/uv")
    rig.env["PATH"] = f"{tools}:{TARGET / 'tools/pnpm/node_modules/.bin'}:{os.environ['PATH']}"
    rig.env["DSH_BIN"] = str(TARGET / "harness/bin/dsh")
    rig.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(home / ".rustup"))
    marks = ("PROXY", "CERT", "CA_BUNDLE", "CAINFO", "TLS", "INDEX", "REGISTRY")
    rig.env |= {name: value for name, value in os.environ.items() if any(mark in name.upper() for mark in marks)}


def shell(rig: Rig, script: str) -> None:
    rig.run(["sh", "-ec", script])
