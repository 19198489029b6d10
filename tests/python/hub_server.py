"""As much of the Hub's HTTP interface as an upload needs, on loopback."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

TOKEN = "hf_NotARealToken123"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}  # The content of each file, by repository and path.
        self.visibility = {}
        self.blobs = {}
        self.blobs_offered = []
        self.refuses_commits = False
        self.accepting = threading.Event()
        self.accepting.set()

    def answer(self, path, body):
        match path.strip("/").split("/"):
            case ["api", "whoami-v2"]:
                return 200, {"name": "ada"}
            case ["api", "repos", "create"]:
                request = json.loads(body)
                name = f"{request['organization']}/{request['name']}"
                status = 409 if name in self.repositories else 200
                self.repositories.setdefault(name, {})
                self.visibility.setdefault(name, request["visibility"])
                return status, {"url": f"{self.url}/{name}"}
            case ["api", "models", owner, name, action, _]:
                self.accepting.wait(30)
                files = self.repositories.get(f"{owner}/{name}")
                if files is None:
                    return 404, {"error": "no such repository"}
                return getattr(self, action.replace("-", "_"))(files, body)
            case [_, _, "info", "lfs", "objects", "batch"]:
                objects = json.loads(body)["objects"]
                for blob in objects:
                    self.blobs_offered.append(blob["oid"])
                    blob["actions"] = {"upload": {"href": f"{self.url}/blobs/{blob['oid']}"}}
                return 200, {"objects": objects}
            case ["blobs", _]:
                self.blobs[hashlib.sha256(body).hexdigest()] = body
                return 200, {}
        return 404, {"error": path}

    def preupload(self, files, body):
        paths = [file["path"] for file in json.loads(body)["files"]]
        modes = {path: "lfs" if path.endswith(".ckpt") else "regular" for path in paths}
        listed = [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]
        return 200, {"files": listed}

    def paths_info(self, files, body):
        listed = []
        for path in files.keys() & parse_qs(body.decode())["paths"]:
            blob = {"oid": hashlib.sha256(files[path]).hexdigest(), "size": len(files[path])}
            listed.append({"type": "file", "path": path, **blob, "lfs": blob | {"pointerSize": 1}})
        return 200, listed

    def commit(self, files, body):
        if self.refuses_commits:
            return 403, {"error": "the storage limit is reached"}
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "lfsFile":
                files[line["value"]["path"]] = self.blobs[line["value"]["oid"]]
        return 200, {"commitUrl": f"{self.url}/a/b/commit/{'0' * 40}", "commitOid": "0" * 40}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        allowed = self.headers["Authorization"] == f"Bearer {TOKEN}" or "/blobs/" in self.path
        status, reply = self.server.answer(self.path, body) if allowed else (401, {"error": "who?"})
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = respond

    def log_message(self, *arguments):
        pass
