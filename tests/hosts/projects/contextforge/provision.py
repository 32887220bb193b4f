"""Register each server with ContextForge, and publish the allowed tools as one virtual server."""

import json
import os
import sys
import time
import uuid
from pathlib import Path

import httpx
import jwt

ALLOWED = {("records", "lookup_record")}
SERVER_ID = "00000000000040008000000000000001"

address, config = sys.argv[1:]
claims = {
    "sub": "admin@example.com",
    "is_admin": True,
    "teams": None,
    "iss": "mcpgateway",
    "aud": "mcpgateway-api",
    "exp": int(time.time()) + 600,
    "jti": str(uuid.uuid4()),
}
token = jwt.encode(claims, os.environ["JWT_SECRET_KEY"])
api = httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=120)


def ask(method, path, body=None):
    reply = api.request(method, path, json=body)
    if reply.is_error:
        sys.exit(f"{method} {path}: {reply.status_code} {reply.text}")
    return reply.json()


names = {}
for name, entry in json.loads(Path(config).read_text())["mcpServers"].items():
    gateway = {"name": name, "url": entry["url"], "transport": "STREAMABLEHTTP"}
    names[ask("POST", "/gateways", gateway)["id"]] = name
allowed = [
    tool["id"]
    for tool in ask("GET", "/tools?limit=0")
    if (names[tool["gatewayId"]], tool["originalName"]) in ALLOWED
]
server = {"id": SERVER_ID, "name": "triage", "associated_tools": allowed}
ask("POST", "/servers", {"server": server, "visibility": "public"})
