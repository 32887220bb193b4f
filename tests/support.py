"""Real repositories, and the installed command run in them."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))
CHECKER = str(SCRIPTS / "checker")
ON_WINDOWS = sys.platform == "win32"


def default_sigint():
    """For `preexec_fn`: tests that run as a background job inherit an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def tool(name, description=None, **fields):
    described = {} if description is None else {"description": description}
    return {"name": name, **described, "inputSchema": {"type": "object"}, **fields}


def records_tools():
    def takes(*names):
        properties = {name: {"type": "string"} for name in names}
        return {"type": "object", "properties": properties, "required": list(names)}

    return [
        tool("lookup_record", "Look up a record by its id.", inputSchema=takes("id")),
        tool("label_record", "Set a label on a record.", inputSchema=takes("id", "label")),
    ]


def records_config(**keys):
    return {
        "version": 1,
        "servers": {"records": {"catalogue": "records.json"}},
        "tasks": {
            "triage": {"prompt": "Look up record R-1.", "allow": {"records": ["lookup_record"]}}
        },
        **keys,
    }


@dataclass
class Result:
    code: int
    out: str
    err: str
    report: dict | None = None

    @property
    def text(self):
        return self.out + self.err

    @property
    def rules(self):
        return {finding["rule"] for finding in self.report["findings"]}

    @property
    def notices(self):
        return {notice["rule"] for notice in self.report["notices"]}

    @property
    def changes(self):
        return {(c["kind"], c["name"], c["change"]) for c in self.report["changes"]}

    def case(self, case_id):
        (found,) = [case for case in self.report["cases"] if case["id"] == case_id]
        return found

    def expect(self, code):
        assert self.code == code, self.text
        return self


class Repo:
    def __init__(self, path):
        self.path = Path(path)
        home = self.path.parent / "home"
        home.mkdir(parents=True, exist_ok=True)
        (home / ".gitconfig").write_text(
            "[user]\nname = Test team\nemail = team@example.test\n[init]\ndefaultBranch = main\n"
        )
        # Nothing is inherited, so that CI's own variables choose no base.
        self.env = {
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        if ON_WINDOWS:
            needed = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP")
            self.env |= {name: os.environ[name] for name in needed}
            self.env |= {"USERPROFILE": str(home), "LOCALAPPDATA": str(home / "AppData/Local")}

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q")
        return repo

    def write(self, name, content):
        """Bytes and text go as they are; other values as YAML or JSON, by the file's name."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            is_yaml = path.suffix in (".yaml", ".yml")
            content = (
                yaml.safe_dump(content, sort_keys=False)
                if is_yaml
                else json.dumps(content, indent=2) + "\n"
            )
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.path / name).read_text("utf-8")

    def git(self, *args, check=True):
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=self.env, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *args, env=None, cwd=".", stdin="", **process_options):
        done = subprocess.run(
            [CHECKER, *map(str, args)],
            cwd=self.path / cwd,
            env={**self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            **process_options,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert "internal error" not in done.stdout + done.stderr, done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def verify(self, *args, cases=False, **options):
        """`checker verify`, with its JSON report read back. Cases run only when asked for."""
        path = self.path.parent / "report.json"
        path.unlink(missing_ok=True)
        flags = () if cases else ("--no-cases",)
        result = self.run("verify", "--json", path, *flags, *args, **options)
        result.report = json.loads(path.read_bytes())
        return result

    def record(self, *args, why="Reviewed", **options):
        return self.run("record", "--yes", "--why", why, *args, **options)

    def set_up_records(self, **config_keys):
        self.write("records.json", {"tools": records_tools()})
        self.write("checker.yaml", records_config(**config_keys))

    def adopt(self, **options):
        self.record(why="Adopt", **options).expect(0)
        return self.commit("Adopt")

    def stored(self):
        """Every file under .checker/, with its bytes."""
        files = (self.path / ".checker").rglob("*")
        return {f.relative_to(self.path).as_posix(): f.read_bytes() for f in files if f.is_file()}
