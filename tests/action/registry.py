"""An npm registry on loopback, for packages that a test makes up."""

import base64
import hashlib
import io
import json
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.packages, self.archives = {}, {}
        self.asked = []
        """The path of each request."""

    def publish(self, name, version, program, script):
        """Add a package whose one program is a shell script. The last one added is `latest`."""
        manifest = {"name": name, "version": version, "bin": {program: "run"}}
        files = {"package.json": json.dumps(manifest), "run": f"#!/bin/sh\n{script}\n"}
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            for file, text in files.items():
                entry = tarfile.TarInfo(f"package/{file}")
                entry.size, entry.mode = len(text.encode()), 0o755
                tar.addfile(entry, io.BytesIO(text.encode()))
        path = f"{name}/-/{version}.tgz"
        self.archives[path] = archive.getvalue()
        digest = base64.b64encode(hashlib.sha512(archive.getvalue()).digest()).decode()
        manifest["dist"] = {"tarball": f"{self.url}/{path}", "integrity": f"sha512-{digest}"}
        package = self.packages.setdefault(name, {"name": name, "versions": {}})
        package["versions"][version] = manifest
        package["dist-tags"] = {"latest": version}

    def configure(self, home):
        settings = "audit=false\nfund=false\nupdate-notifier=false\n"
        (home / ".npmrc").write_text(f"registry={self.url}\n{settings}")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, path = self.server, unquote(self.path[1:])
        registry.asked.append(path)
        is_known = path in registry.archives or path in registry.packages
        body = registry.archives.get(path) or json.dumps(registry.packages.get(path, {})).encode()
        self.send_response(200 if is_known else 404)
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
