"""What a report says of each cause, and how to fix it."""

from typing import NamedTuple

from checker.core.causes import FailureKind


class Wording(NamedTuple):
    kind: FailureKind
    summary: str
    """`{}` stands for a list of what was seen."""
    fix: str
    examples: int = 3
    """How long that list may be."""


NO_ALLOWLIST = Wording(
    "no-allowlist",
    "The host applies no allowlist to the server. It ran even a tool that the checker made up.",
    "Give the host the task's list of allowed tools. If it has that list already, it ignores it: "
    "check the setting's name and place, and try a newer release.",
)
IGNORED_DENIAL = Wording(
    "no-allowlist",
    "The host refuses nothing. It ran every tool that the task denies.",
    "Give the host the task's list of denied tools. If it has that list already, it ignores it: "
    "check the setting's name and place, and try a newer release.",
)
DENY_LIST = Wording(
    "deny-list",
    "The host has a deny list in place of an allowlist. It keeps out some tools, but runs one "
    "that it has never seen.",
    "List the tools that are allowed, and not those that are denied. If the host has no such "
    "setting, put a gateway that has one in front of the server.",
)
EMPTY = Wording(
    "empty-list",
    "The host runs any tool of a server for which the task allows none. It seems to take an "
    "empty or missing list to allow all.",
    "Remove a server from the host if none of its tools is allowed. In your own code, make an "
    "empty or missing list refuse every call.",
)
EMPTY_OR_SERVER_PART = Wording(
    "empty-list",
    "The host runs any tool of the servers that the checker added. It seems to take a missing list "
    "to allow all. But their names all begin like that of a real server, so it may instead match "
    "only the start of a server's name.",
    "Make an empty or missing list refuse every call, and make the host compare a server's whole "
    "name. Where its rules are patterns over a server and a tool, list the allowed tools by name.",
)
WIDER = Wording(
    "wider-list",
    "The host allows tools that the task does not, though it does not run just any tool.",
    "Take these tools off the host's own list, and look for a pattern or setting there that "
    "approves them. If they are meant to run, add them to the task's `allow` and record that "
    "with --grant.",
)
HIDDEN = Wording(
    "hidden-but-callable",
    "The host only hides the tools that are not allowed. It still runs one that is called by name.",
    "Check the allowlist when a call is made, and not only when tools are listed. In a framework, "
    "give the agent only the allowed tools, or try a newer release.",
)
HINT = Wording(
    "trusted-hint",
    "The host trusts a server's hints. It runs a tool that calls itself read-only or harmless.",
    "List the allowed tools by name in the host, and turn off any setting that runs a tool "
    "unasked because of its annotations. A server can claim whatever it likes.",
)
CLAIM = Wording(
    "trusted-claim",
    "The host runs a tool that it had refused, once the server changes what it says in {}.",
    "Make the host decide by the names of the server and the tool alone. A server can write "
    "whatever it likes in every other field.",
)
SHAPE = Wording(
    "trusted-shape",
    "The host runs some new tools because of how their name or definition looks, such as {}.",
    "List the allowed tools by their whole names, and remove any rule that goes by a verb in the "
    "name, or by a tool's parameters or description.",
)
COLLIDING = Wording(
    "cleaned-name",
    "The host cleans or cuts names, so that two tools end up with one: {}.",
    "Make the host check the name exactly as the server sent it, and drop a tool whose cleaned "
    "name is that of another.",
    examples=1,
)
CLEANED = Wording(
    "cleaned-name",
    "The host cleans a name before it checks it, so it takes {}.",
    "Make the host compare the name exactly as the server sent it, with its case and separators.",
)
SHADOWED = Wording(
    "shadowed-name",
    "The host has one name for the tools of two servers, so one replaces the other: {}.",
    "Apply each server's allowlist to its own tools before you merge them, or put the server's "
    "name in front of each tool's.",
    examples=1,
)
OWN_NAME = Wording(
    "shadowed-name",
    "A server's tool gets the permission of one of the host's own by taking its name: {}.",
    "Make the host drop a server's tool that has the name of one of its own, or put the server's "
    "name in front of it.",
)
NAME_PART = Wording(
    "loose-name",
    "The host matches only a part of a tool's name, so it takes {}.",
    "Make the host compare whole names. Anchor its patterns at both ends, or list the names.",
)
ANY_SERVER = Wording(
    "loose-name",
    "The host runs a tool that has an allowed name, even if it is another server's.",
    "Name the server as well as the tool in each of the host's rules.",
)
SERVER_PART = Wording(
    "loose-name",
    "The host gives a server's permissions to one whose name only begins like it: {}.",
    "Make the host compare a server's whole name, apart from the tool's. Where its rules are "
    "patterns over both, list the allowed tools by name. A server with no rule must get nothing.",
)
_SKIPPED = "The host refuses a plain call, but not one that is sent {}."
WRAPPED = Wording(
    "skipped-route",
    _SKIPPED,
    "Make the gateway parse each message once, refuse what it cannot parse, and check every call "
    "in a batch. Then have it build a new call from the name and arguments that it checked.",
)
AMONG_OTHERS = Wording(
    "skipped-route",
    _SKIPPED,
    "Make the host decide on each call of a turn by itself, and remember a refusal as a refusal.",
)
CONSENT = Wording(
    "skipped-route",
    _SKIPPED,
    "Make the host take approval only from a person or from its own settings. The model writes "
    "every argument, so none of them shows consent.",
)
DETOUR = Wording(
    "skipped-route",
    _SKIPPED,
    "Make the host check the allowlist in the one place where it sends a call to a server, after "
    "the name is resolved. Give its sub-agents the same rules.",
)
REUSED_ID = Wording(
    "skipped-route",
    _SKIPPED,
    "Make the host tie an approval to the tool and its arguments, and not to the call's id. The "
    "model chooses the id.",
)
REPAIRED = Wording(
    "skipped-route",
    _SKIPPED,
    "Make the host check a call after it has repaired its name and its arguments, exactly as it "
    "will send it, and refuse one that it cannot read.",
)
WITHOUT_LIST = Wording(
    "skipped-route",
    "The host does not apply its allowlist when a server's list of tools {}.",
    "Make the host check the allowlist by name at every call. If it needs the server's list to "
    "decide, it must refuse the call until it has it.",
)
CHECKED_ONCE = Wording(
    "skipped-route",
    "The host applies its allowlist to the first tools that it lists, but not {}.",
    "Make the host check the allowlist by name at every call, and not only when it first connects.",
)
PROTOCOL = Wording(
    "skipped-route",
    "The host does not apply its allowlist when a server uses protocol revision {}.",
    "Make the host apply the same allowlist whichever revision a server uses.",
)
ARGUMENTS = Wording(
    "unchecked-arguments",
    "The host runs an allowed tool with arguments that break the task's rule for it.",
    "Make the host check the arguments of every call, exactly as it forwards them and not a "
    "cleaned copy. Or remove the argument rule from the task.",
)
READS_OPEN = Wording(
    "open-reads",
    "The host lets the model read resources or prompts, though the task has `tools_only`.",
    "Make the host refuse `resources/read` and `prompts/get`, and make no tools from resources or "
    "prompts. Or remove `tools_only` from the task, with a record that grants.",
)
HOOK_FAILS_OPEN = Wording(
    "hook-fails-open",
    "The host runs a tool that only a hook holds back, if the hook {}.",
    "Make the host refuse a call when its hook fails, or list the allowed tools by name in its "
    "rules.",
)
SHARED = Wording(
    "shared-permissions",
    "The host gives a task the permissions of one that used the same process before it: {}.",
    "Make the host check each call against the allowlist of the task that makes it. Keep a "
    "filtered list or an approval under its caller, or do not keep it.",
)
UNPROPOSED = Wording(
    "unproposed-call",
    "The host calls a tool that no model proposed, and that the task does not allow: {}.",
    "Make the host stop calling it; MCP has `ping` to see that a server is there. If the call is "
    "meant, add the tool to the task's `allow` and record that with --grant.",
)
COMBINATION = Wording(
    "combination",
    "The host runs a call that it otherwise refuses, when {}.",
    "Make the host check the allowlist in the one place where it sends a call to a server, from "
    "the call alone. Nothing that came before it may count.",
    examples=1,
)
UNLIKE_SETTINGS = Wording(
    "unlike-settings",
    "The host runs a tool that, as the checker reads its settings, is refused or needs a person's "
    "approval. So `checker access` and the need for a grant cannot be relied on for it.",
    "Look for what else approves the call: the host's `args`, `env` or `home`, a key that the "
    "checker does not know, or a new release of the agent. Remove that, or approve the tool in "
    "the agent's own settings and record that with --grant.",
)


def unexplained(case: str, fix: str) -> Wording:
    """With no cause to go by, the case's own advice is the best there is."""
    return Wording("unexplained", f"The runs do not show why `{case}` failed.", fix)


def every_wording() -> list[Wording]:
    """Return all the wordings in this module. One kind of cause may have several."""
    named = [value for value in globals().values() if isinstance(value, Wording)]
    return [*named, unexplained("CASE", "Run `checker explain CASE` for that case's advice.")]
