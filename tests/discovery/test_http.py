import datetime
import ipaddress
import json
import ssl

import pytest

from checker.core.progress import silent
from checker.discovery.reader import begin
from checker.protocol import port
from tests.discovery.helpers import free_port, load_servers, names

KEY = {"Authorization": "Bearer k-123456"}


@pytest.mark.parametrize("status", [401, 404, 429, 500])
@pytest.mark.parametrize("method", ["*", "tools/list"])
@pytest.mark.slow
def test_the_real_status_is_named(servers, status, method):
    entry = servers.over("json", http={method: {"status": status, "body": "Not today"}})
    failure = servers.failure(entry)
    assert f"HTTP {status}" in failure
    assert "Not today" in failure
    listing = servers.read(entry, discover="if-possible")
    assert listing.status == "not-checked"
    assert f"HTTP {status}" in listing.reason


def test_a_status_is_named_on_legacy_sse(servers):
    assert "HTTP 500" in servers.failure(servers.over("sse", http={"tools/list": {"status": 500}}))
    assert "HTTP 405" in servers.failure(servers.over("json"), transport="sse")
    assert "HTTP 405" in servers.failure(servers.over("sse"), transport="http")


def test_an_outage_during_the_probe_is_no_downgrade(servers):
    assert "HTTP 503" in servers.failure(
        servers.over("json", http={"server/discover": {"status": 503}})
    )
    refuses = servers.over("json", http={"server/discover": {"status": 400}})
    assert servers.catalogue(refuses).protocol == "2025-11-25"


@pytest.mark.parametrize("rule", [{"status": 202}, {"status": 501}, "cut"])
@pytest.mark.slow
def test_however_the_probe_is_dropped_the_older_era_is_tried(servers, rule):
    entry = servers.over("events", http={"server/discover": rule})
    assert servers.catalogue(entry).protocol == "2025-11-25"


def test_method_not_found_may_come_as_a_404(servers):
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": -32601, "message": "No"}})
    rules = {"resources/templates/list": {"status": 404, "body": body}}
    assert servers.catalogue(servers.over("json", resources=[], http=rules)).templates == []


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_to_another_origin_is_not_followed(servers, status):
    other = servers.http()
    entry = servers.over("json", http={"*": {"status": status, "headers": {"location": other.url}}})
    assert f"HTTP {status}" in servers.failure(entry, headers=KEY)
    assert other.seen == []


def test_an_sse_endpoint_on_another_origin_is_not_followed(servers):
    other = servers.http()
    assert "origin" in servers.failure(servers.over("sse", endpoint=other.url), headers=KEY)
    assert other.seen == []


def test_a_redirect_within_the_origin_is_followed_but_not_for_ever(servers):
    assert names(servers.catalogue(servers.over("json", moved="/mcp/")).tools) == ["a"]
    loop = {"*": {"status": 307, "headers": {"location": "/mcp"}}}
    failure = servers.failure(servers.over("json", http=loop))
    assert "HTTP 307" in failure and "after 5 redirects" in failure
    sign_in = {"*": {"status": 302, "headers": {"location": "/login"}}}
    assert "sign-in page" in servers.failure(servers.over("json", http=sign_in))


@pytest.mark.parametrize(
    "event",
    [
        [b"\xef\xbb\xbfdata: %s\n\n"],
        [b"\xef", b"\xbb", b"\xbf", b"data: %s\n\n"],
        [b"\xef\xbb", b"\xbfevent: message\ndata: %s\n\n"],
        [b"d", b"ata:%s\r\r"],
        [b"\n\nunknown: field\ndata\ndata: %s\n\n"],
    ],
)
@pytest.mark.slow
def test_an_event_is_read_however_it_is_spelt(servers, event):
    assert names(servers.catalogue(servers.over("events", event=event)).tools) == ["a"]


@pytest.mark.parametrize("style", ["json", "events", "sse"])
@pytest.mark.slow
def test_a_cut_stream(servers, style):
    entry = servers.over(style, http={"tools/list": "cut"})
    assert "cut off" in servers.failure(entry)
    assert (
        servers.read(servers.over(style, http={"tools/list": "cut"}), discover="if-possible").status
        == "not-checked"
    )


@pytest.mark.parametrize("style", ["json", "events", "sse"])
@pytest.mark.slow
def test_a_hang(servers, style):
    hang = {"server/discover": {"sleep": 5}, "initialize": {"sleep": 5}}
    entry, transport = servers.over(style, on=hang), "sse" if style == "sse" else None
    assert "timed out after 0.3 s" in servers.failure(entry, transport=transport, timeout=0.3)


def test_a_web_page_is_not_a_server(servers):
    page = {"status": 200, "headers": {"content_type": "text/html"}, "body": "<h1>Sign in</h1>"}
    assert "text/html" in servers.failure(servers.over("json", http={"*": page}))


def test_a_closed_port_is_named_without_the_rest_of_the_address(servers):
    origin = f"127.0.0.1:{free_port()}"
    failure = servers.failure({"url": f"http://me:hush@{origin}/hush?key=hush"})
    assert origin in failure
    assert "hush" not in failure


def test_each_era_sends_its_headers_and_the_session_is_ended(servers, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    legacy, modern = servers.http(revisions=["2025-06-18"]), servers.http()
    for server in (legacy, modern):
        servers.catalogue({"url": server.url}, headers=KEY)
        assert {headers["authorization"] for _, headers in server.seen} == set(KEY.values())
    sent = dict(legacy.seen)
    assert "mcp-protocol-version" not in sent["initialize"]
    assert sent["tools/list"]["mcp-protocol-version"] == "2025-06-18"
    assert sent["tools/list"]["mcp-session-id"] == sent["DELETE"]["mcp-session-id"] == "s-1"
    sent = dict(modern.seen)["tools/list"]
    assert (sent["mcp-protocol-version"], sent["mcp-method"]) == ("2026-07-28", "tools/list")


def test_a_header_that_cannot_be_sent_is_named_but_not_shown(servers):
    failure = servers.failure(servers.over("json"), headers={"X-Key": "hush\nhush"})
    assert "x-key" in failure
    assert "hush" not in failure


def test_a_port_that_is_taken_is_not_mistaken_for_the_server(servers):
    squatter = servers.http()
    assert "already listens" in servers.failure(servers.stdio(), url=squatter.url)
    assert squatter.seen == servers.pids() == []


@pytest.mark.parametrize("url", ["https://192.0.2.1/mcp", "http://[2001:db8::1]:8000/mcp"])
def test_a_command_for_an_imported_remote_server_fails_at_once(servers, monkeypatch, url):
    """The addresses are reserved for documentation, and no connection to them can be tried."""
    monkeypatch.setattr(port, "is_serving", lambda _: pytest.fail("It looked for the port."))
    remote = {"mcpServers": {"s": {"type": "http", "url": url}}}
    (servers.folder / ".mcp.json").write_text(json.dumps(remote))
    entry = {**servers.stdio(), "discover": "if-possible"}
    with begin(
        load_servers(servers.folder, {"s": entry}, **{"import": [".mcp.json"]}), {}
    ) as reader:
        listing = reader.read({}, silent)["s"]
    assert listing.status == "failed"
    assert "not on this machine" in listing.problem.message
    assert servers.pids() == []


def test_a_started_server_that_never_opens_its_port(servers):
    url = f"http://127.0.0.1:{free_port()}/mcp"
    crash = {"command": "sh", "args": ["-c", "echo no table; exit 4"]}
    failure = servers.failure(crash, url=url)
    assert "exit status 4" in failure
    assert "no table" in failure
    assert "to open" in servers.failure(servers.stdio(), url=url, timeout=0.2)


@pytest.mark.slow
def test_a_certificate_is_trusted_only_once_its_ca_is_named(servers, tmp_path, monkeypatch):
    certificate = self_signed(tmp_path / "loopback.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    server = servers.http(tls=tls)
    assert "certificate that cannot be trusted" in servers.failure({"url": server.url})
    assert server.seen == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert names(servers.catalogue({"url": server.url}).tools) == ["a"]


def self_signed(path):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=loopback")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path
