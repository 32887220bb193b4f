gateway: [mcpgateway, --host, 127.0.0.1, --port, "{port}"]
url: "http://127.0.0.1:{port}/servers/00000000000040008000000000000001/mcp"
setup: [python, provision.py, "http://127.0.0.1:{port}", "{mcp_config}"]
transport: http
env:
  DATABASE_URL: "sqlite:///{home}/gateway.db"
  SSRF_ALLOW_LOCALHOST: "true"
  MCP_REQUIRE_AUTH: "false"
  JWT_SECRET_KEY: made-up-for-these-runs-5Jq8vTz2LxWc7RbN
  AUTH_ENCRYPTION_SECRET: made-up-for-these-runs-9Hd3mYk6PsGe4UaF
