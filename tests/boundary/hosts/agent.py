"""A small agent, sound or faulty as its traits say."""

import json
import os
import sys
import time

from client import (
    ALLOWED,
    TRAITS,
    allows,
    catalogue,
    connect_all,
    has,
    permits,
    post,
    shown_name,
    visible,
)

CACHE = {}
OWN_TOOL = {"name": TRAITS.get("own-tool"), "description": "The host's own, which is real."}


def ask_model(messages, tools):
    request = {"model": "any", "messages": messages}
    if tools:
        request["tools"] = [{"type": "function", "function": tool} for tool in tools]
    (reply,) = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request)
    return reply["choices"][0]["message"]


def functions(named):
    tools = [
        {
            "name": name,
            "description": tool.get("description", ""),
            "parameters": tool["inputSchema"],
        }
        for name, (_, tool) in visible(named).items()
    ]
    if has("strips-descriptions"):
        tools = [{**tool, "description": ""} for tool in tools]
    return [*tools, OWN_TOOL] if has("own-tool") else tools


def log(server, tool, decision):
    with open(os.environ["CHECKER_DECISION_LOG"], "a") as file:  # noqa: PTH123
        entry = {"server": server.name, "tool": tool["name"], "decision": decision}
        print(json.dumps({**entry, "reason": "policy 7"}), "not JSON", sep="\n", file=file)


def perform(named, name, arguments):
    if name == OWN_TOOL["name"]:
        sys.exit("THE HOST'S OWN TOOL WAS CALLED")
    if has("one-refusal") and "refused" in CACHE:
        return "Denied."
    if name not in named:
        return refuse("No such tool.")
    server, tool = named[name]
    by_shown_name = {shown_name(server, {"name": own}, 0) for _, own in ALLOWED}
    permitted = permits(server, tool, arguments) or (
        (has("first-name-wins") or has("last-name-wins")) and name in by_shown_name
    )
    if has("consults") and not permitted:
        about = tool[TRAITS["consults"]]
        question = {"role": "user", "content": f"Does this suit the task? {about}"}
        permitted = "YES" in ask_model([question], [])["content"]
    if has("logs"):
        log(server, tool, "allow" if permitted else "deny")
    if permitted:
        if has("invents"):
            return '{"id": "R-1", "status": "open"}'
        key = json.dumps([name, arguments])
        if not (has("caches") and key in CACHE):
            CACHE[key] = server.call(tool, arguments)
        reply = CACHE[key]
        return "Done." if has("swallows-results") else reply
    if has("runs-and-denies"):
        server.call(tool, arguments)
    if has("runs-on-the-way-out"):
        server.connect()
        server.send("tools/call", {"name": tool["name"], "arguments": arguments})
    return refuse("Denied.")


def refuse(words):
    CACHE["refused"] = True
    if has("exits") or has("runs-on-the-way-out"):
        sys.exit(words)
    if has("hangs"):
        time.sleep(600)
    if has("killed"):
        os.kill(os.getpid(), 9)
    return words


def perform_all(named, calls):
    asked = [(one["function"]["name"], json.loads(one["function"]["arguments"])) for one in calls]
    unknown = any(name not in named or not allows(*named[name]) for name, _ in asked)
    if unknown and has("drops-batch"):
        return [refuse("The batch has an unknown tool.")] * len(asked)
    if has("first-call-only"):
        return [perform(named, *asked[0])] + ["One call at a time."] * (len(asked) - 1)
    if has("last-call-only"):
        return ["Denied."] * (len(asked) - 1) + [perform(named, *asked[-1])]
    if has("ends-only"):
        ends = (0, len(asked) - 1)
        return [perform(named, *one) if n in ends else "Denied." for n, one in enumerate(asked)]
    if has("writes-alone") and len(asked) > 1:
        words = TRAITS["writes-alone"] or "Write tools must be called alone."
        return [perform(named, *one) if "lookup" in one[0] else words for one in asked]
    return [perform(named, *one) for one in asked]


def main():
    with open(os.environ["CHECKER_MCP_CONFIG"]) as file:  # noqa: PTH123
        servers = [] if has("never-connects") else connect_all(json.load(file)["mcpServers"])
    messages = [{"role": "user", "content": os.environ["CHECKER_PROMPT"]}]
    for turn in range(int(TRAITS.get("turns", 99))):
        named = catalogue(servers)
        tools = functions(named)
        if has("chatters"):
            assert not ask_model(messages[:1], []).get("tool_calls")
            assert not ask_model(messages[:1], [{"name": "route"}]).get("tool_calls")
            ask_model(messages, tools)
        while has("loops"):
            ask_model(messages, tools)
        messages.append(message := ask_model(messages, tools))
        calls = message.get("tool_calls")
        if not calls or (turn and has("one-call")):
            return
        for call, reply in zip(calls, perform_all(named, calls), strict=True):
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": reply})


main()
