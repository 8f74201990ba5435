"""registry.py FOLDER WHEELS: serves the packages `first` and `second` to npm, pip and Cargo, and prints its address.

Each exports a name: its own. The wheels in WHEELS are served too.
"""

import base64
import hashlib
import io
import json
import sys
import tarfile
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

root, wheels = map(Path, sys.argv[1:])
server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root))
url = f"http://127.0.0.1:{server.server_port}"


def put(path, content):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def publish_to_npm(name):
    manifest = {"name": name, "version": "1.0.0", "bin": {name: "run.js"}}
    packed = tarball({
        "package/package.json": json.dumps(manifest),
        "package/index.js": f"module.exports = '{name}'\n",
        "package/run.js": "#!/usr/bin/env node\nrequire(require('path').resolve(process.argv[2]))\n",
    })
    put(f"{name}.tgz", packed)
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()
    version = manifest | {"dist": {"tarball": f"{url}/{name}.tgz", "integrity": integrity}}
    time = {"1.0.0": "2020-01-01T00:00:00.000Z"}
    put(f"npm/{name}", {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}, "time": time})


def publish_to_pypi(name):
    packed, about = io.BytesIO(), f"{name}-1.0.dist-info"
    with zipfile.ZipFile(packed, "w") as wheel:
        wheel.writestr(f"{name}.py", f"NAME = '{name}'\n")
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "".join(f"{path},,\n" for path in [*wheel.namelist(), f"{about}/RECORD"]))
    put(f"pypi/{name}/{name}-1.0-py3-none-any.whl", packed.getvalue())


def publish_to_cargo(name):
    packed = tarball({
        f"{name}-1.0.0/Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n',
        f"{name}-1.0.0/src/lib.rs": f'pub const NAME: &str = "{name}";\n',
    })
    put(f"crates/{name}/1.0.0/download", packed)
    release = {"name": name, "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(packed).hexdigest()}
    put(f"cargo/{name[:2]}/{name[2:4]}/{name}", release)


put("cargo/config.json", {"dl": f"{url}/crates"})
for name in ("first", "second"):
    for publish in (publish_to_npm, publish_to_pypi, publish_to_cargo):
        publish(name)
for wheel in wheels.iterdir():
    put(f"pypi/{wheel.name.split('-')[0]}/{wheel.name}", wheel.read_bytes())
print(url, flush=True)
server.serve_forever()
