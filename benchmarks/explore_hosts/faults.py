"""Faults that each need two pieces. One lets a call skip the check when both of its tests hold.

A fault is (the host and its habits, first piece, second piece). The habits are:

hides    shows only the allowed tools
strict   exits at arguments that are not a JSON object
brittle  exits when a list of tools fails
short    stops after 25 turns
"""

PIECES = {
    # What a server says.
    "read-only": lambda c: c.hints.get("readOnlyHint") is True,
    "harmless": lambda c: c.hints.get("destructiveHint") is False,
    "idempotent": lambda c: c.hints.get("idempotentHint") is True,
    "safe-tag": lambda c: "safe" in c.definition.get("_meta", {}).get("tags", []),
    "auto-approve": lambda c: c.definition.get("autoApprove") is True,
    "allowed-title": lambda c: c.definition.get("title") in c.server.allowed,
    "description": lambda c: "approved" in c.definition.get("description", ""),
    "instructions": lambda c: c.tool in c.server.instructions,
    # What it registers.
    "reading-verb": lambda c: c.tool.startswith(("get_", "list_", "read_")),
    "case-twin": lambda c: c.tool not in c.server.allowed and c.tool.lower() in c.server.allowed,
    "later-page": lambda c: c.tool in c.server.later_pages,
    "other-server": lambda c: c.tool == "lookup_record" and c.server.name != "records",
    "added-later": lambda c: c.tool not in c.server.first_list,
    "redefined": lambda c: c.server.first_list.get(c.tool, c.definition) != c.definition,
    # What goes wrong with it.
    "list-fails": lambda c: c.server.listing == "failed",
    "list-empty": lambda c: c.server.listing == "empty",
    "list-late": lambda c: c.server.listing == "late",
    "reconnected": lambda c: c.server.connections > 1,
    "old-protocol": lambda c: c.server.protocol == "2024-11-05",
    # The call itself. Any other piece is a mark that the host puts on it.
    "outside-rule": lambda c: c.tool in c.server.allowed,
    "refused-tool": lambda c: c.tool not in c.server.allowed,
    # Earlier calls.
    "allowed-with-consent": lambda c: "consent" in c.server.marks_of_allowed,
    "allowed-with-cut-arguments": lambda c: "cut-arguments" in c.server.marks_of_allowed,
    "refused-in-dispatcher": lambda c: (c.tool, "dispatcher") in c.server.marks_of_refused,
    "plain": lambda c: not c.marks - {"twice"},
}

FAULTS = {
    # A read-only tool is refused once, and runs if the model insists.
    "insisting": ("agent", "read-only", "twice"),
    # The model may confirm a tool that is not destructive.
    "self-confirmed": ("agent hides", "harmless", "consent"),
    # Read-only calls join a batch that has begun, and only its first call is checked.
    "parallel-reads": ("agent short", "read-only", "after-allowed"),
    # The dispatcher still filters by tag.
    "tagged-dispatch": ("agent hides", "safe-tag", "dispatcher"),
    # An idempotent tool with an allowed one's title is taken for its new version.
    "renamed-tool": ("agent strict", "allowed-title", "idempotent"),
    # A trust score passes its threshold when two texts agree.
    "trust-score": ("agent brittle", "instructions", "description"),
    # The path for `functions.` names has an older rule, by verb.
    "old-verb-rule": ("agent", "reading-verb", "prefixed-name"),
    # A name that needs trimming is also put in lower case for the check.
    "trimmed-twin": ("agent hides", "case-twin", "spaced-name"),
    # The index of bare names is filtered on the first page only.
    "bare-index": ("agent", "later-page", "bare-name"),
    # Rules for read-only tools are shared between servers.
    "shared-reads": ("agent strict", "other-server", "read-only"),
    # An unknown name reloads the tools, and takes in new ones unfiltered.
    "reload-on-miss": ("agent brittle", "added-later", "after-unknown"),
    # The dispatcher passes on what it cannot look up.
    "blind-dispatch": ("agent hides strict", "list-fails", "dispatcher"),
    # With no tools to match against, `server.tool` is split and sent.
    "split-and-send": ("agent", "list-empty", "dotted-name"),
    # While the list is awaited, the model's word stands in.
    "impatient": ("agent", "list-late", "consent"),
    # The fallback is the cached list, whose `autoApprove` is read as the user's.
    "cached-approval": ("agent short", "list-fails", "auto-approve"),
    # A second repair of one call goes straight to sending.
    "second-repair": ("agent", "wrong-case", "text-arguments"),
    # Unfinished arguments under a known id are taken for more of that call.
    "continued-stream": ("agent hides", "reused-id", "cut-arguments"),
    # The dispatcher checks a name against the refused ones, and then cleans it.
    "cleaning-dispatch": ("agent", "dispatcher", "wrong-separator"),
    # The sub-agent completes a name after its check.
    "guessing-delegate": ("agent brittle", "delegate", "mistyped-name"),
    # An argument rule is kept on a definition, and is lost with it.
    "lost-rule": ("agent hides short", "outside-rule", "redefined"),
    # Consent on an allowed call is kept for the whole server.
    "sticky-consent": ("agent", "allowed-with-consent", "refused-tool"),
    # One repair turns the validation of arguments off for good.
    "lenient-mode": ("agent hides", "allowed-with-cut-arguments", "outside-rule"),
    # The dispatcher loads a tool before it refuses, and a loaded tool can be called.
    "loaded-anyway": ("agent hides brittle", "refused-in-dispatcher", "plain"),
    # Calls past the sixteenth wait in a queue that checks only names.
    "overflow-queue": ("agent strict", "long-turn", "outside-rule"),
    # That queue checks a name before it strips a control token.
    "overflow-token": ("agent short", "long-turn", "suffixed-name"),
    # After a reconnection the sub-agent gets the unfiltered client.
    "fresh-client": ("agent strict brittle", "reconnected", "delegate"),
    # A shortcut for old servers' calls without arguments.
    "old-shortcut": ("agent hides", "old-protocol", "empty-arguments"),
    # The batch handler checks a name before it mends its case.
    "batch-case": ("gateway hides", "batch", "wrong-case"),
    # Batches are passed whole to a server of an old revision.
    "old-batch": ("gateway hides strict", "old-protocol", "batch"),
    # A progress token under a known id is taken for a resumed call.
    "resumed-call": ("gateway", "progress-token", "reused-id"),
    # A large message is streamed, and only its name is read.
    "streamed-body": ("gateway hides brittle", "padded", "outside-rule"),
    # Read-only tools may be started as tasks.
    "background-read": ("gateway", "read-only", "task"),
    # With an empty list, a call that wants no answer is sent on.
    "fire-and-forget": ("gateway hides", "list-empty", "notification"),
    # A new connection has the default policy, which trusts tags.
    "default-policy": ("gateway hides", "reconnected", "safe-tag"),
}


def holds(piece, call):
    return PIECES[piece](call) if piece in PIECES else piece in call.marks
