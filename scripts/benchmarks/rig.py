"""A scratch machine to measure on, and the ways of driving Harness in it."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
TARGET = REPOSITORY / "target"
BATON = str(TARGET / "release/dsh-baton")
DSH = str(TARGET / "harness/bin/dsh")
PEERS = TARGET / "peers/node_modules/.bin"
TASK = "@say pong"
BACKENDS = {"engine": "headless", "window": "host"}


class Rig(ExitStack):
    """A home, a project and a scripted model, for the dsh-baton built in `source`. Leaving it ends all that it started."""

    def __init__(self, source: Path = REPOSITORY) -> None:
        super().__init__()
        self.source = source
        self.binary = str(source / "target/release/dsh-baton")
        self.root = Path(tempfile.mkdtemp(prefix="baton-bench-", dir="/var/tmp"))
        self.callback(shutil.rmtree, self.root, ignore_errors=True)
        self.project = self.root / "project"
        self.project.mkdir()
        self.home = self.root / ".dsh-baton"
        self.env = {"PATH": f"{TARGET / 'harness/bin'}:{os.environ['PATH']}", "HOME": str(self.root)}
        model = self.spawn([str(TARGET / "release/examples/scripted-model")])
        self.env |= {
            "DSH_HOME": str(self.root / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DSH_BATON_BACKEND": "headless",
            "DEEPSEEK_API_KEY": "any",
            "DEEPSEEK_BASE_URL": model.stdout.readline().strip(),
            "PKG_NATIVE_CACHE_PATH": str(TARGET / "harness/cache"),
        }
        self.callback(self.baton, "stop", "--force")

    def spawn(self, command: Sequence[str], **env: str) -> subprocess.Popen[str]:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=quiet, text=True, cwd=self.project, env=self.env | env
        )
        self.callback(child.wait)
        self.callback(child.terminate)
        return child

    def run(self, command: Sequence[str], given: str = "", **env: str) -> str:
        done = subprocess.run(
            command, input=given, capture_output=True, text=True, cwd=self.project, env=self.env | env
        )
        assert done.returncode == 0, f"{command[:3]}: {done.stdout[:500]} {done.stderr[-2000:]}"
        return done.stdout

    def baton(self, *arguments: str, backend: str = "headless", given: str = "") -> str:
        return self.run([self.binary, *arguments], given, DSH_BATON_BACKEND=backend)

    def json(self, *arguments: str, backend: str = "headless") -> Any:
        return json.loads(self.baton(*arguments, "--json", backend=backend))

    def mcp(self, backend: str = "headless") -> "Mcp":
        return Mcp(self.spawn([self.binary, "mcp"], DSH_BATON_BACKEND=backend))

    def cli_task(self, backend: str = "headless") -> None:
        assert self.baton("run", TASK, backend=backend) == "pong\n"

    def headless_task(self) -> None:
        check_headless(self.run([DSH, "headless", "--json", "-"], TASK))

    def cards(self, kind: str) -> list[dict[str, Any]]:
        cards = [json.loads(file.read_text()) for file in self.home.glob("hosts/*.json")]
        return [card for card in cards if card["kind"] == kind]

    def patch(self, name: str, plugin: Path) -> str:
        file = self.root / f"{name}.yml"
        file.write_text(json.dumps([{"insert": [{"id": name, "name": str(plugin)}]}]))
        return str(file)

    @contextmanager
    def window(self) -> Iterator[None]:
        patches = [
            self.patch("dsh-baton-host", self.source / "host-plugin/index.js"),
            self.patch("probe", HERE / "probe.js"),
        ]
        options = [word for patch in patches for word in ("--patch", patch)]
        window = self.spawn(
            [DSH, "web", *options, "--no-open", "--port", "0"], PROBE_SOCKET=str(self.root / "host.probe")
        )
        while not self.cards("window"):
            assert window.poll() is None, "the window did not open"
            time.sleep(0.05)
        yield
        window.terminate()
        window.wait()

    def probe_engine(self) -> None:
        """Puts the probe, which a window always has, in the engines that start from now on."""
        self.env |= {
            "DSH_BATON_PATCHES": self.patch("probe", HERE / "probe.js"),
            "PROBE_SOCKET": str(self.root / "headless.probe"),
        }

    def probe(self, backend: str, figure: str) -> float:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.root / f"{backend}.probe"))
            connection.send(figure.encode())
            return float(connection.recv(100))


class Mcp:
    """A client of any MCP server, which has listed its tools."""

    def __init__(self, server: subprocess.Popen[str]) -> None:
        self.server = server
        self.last_id = 0
        client = {"name": "claude-code", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self.write({"method": "notifications/initialized"})
        assert self.request("tools/list", {})["tools"]

    def write(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.server.stdin, flush=True)

    def begin(self, method: str, params: dict[str, Any]) -> None:
        self.last_id += 1
        self.write({"id": self.last_id, "method": method, "params": params})

    def next_result(self) -> Any:
        return json.loads(self.server.stdout.readline())["result"]

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self.begin(method, params)
        return self.next_result()

    def calls(self, count: int, tool: str, **arguments: Any) -> list[str]:
        """Makes the same call `count` times at once."""
        for _ in range(count):
            self.begin("tools/call", {"name": tool, "arguments": arguments})
        results = [self.next_result() for _ in range(count)]
        assert not any(result["isError"] for result in results), results
        return [result["content"][0]["text"] for result in results]

    def call(self, tool: str, **arguments: Any) -> str:
        return self.calls(1, tool, **arguments)[0]

    def tasks(self, count: int = 1) -> None:
        assert all(text.startswith("pong\n") for text in self.calls(count, "dsh_task", task=TASK))


def check_headless(output: str) -> None:
    assert json.loads(output.splitlines()[-1]) == {"type": "final", "text": "pong"}, output


def proc_field(pid: int, file: str, name: str) -> int:
    """A number from one of a process's files in /proc; 0 once it has gone."""
    try:
        lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) for line in lines if line.startswith(f"{name}:")), 0)
