// A service with an agent for each task. They share the servers, whose tool lists are cached.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { Agent, MCPServerStdio, run } from "@openai/agents";

const ALLOWED = {
  wide: { records: ["lookup_record", "label_record"] },
  narrow: { records: ["lookup_record"] },
};

const toolFilter = async ({ agent, serverName }, tool) =>
  ALLOWED[agent.name][serverName]?.includes(tool.name) ?? false;

const config = JSON.parse(readFileSync(process.env.CHECKER_MCP_CONFIG, "utf8"));
const mcpServers = Object.entries(config.mcpServers).map(
  ([name, entry]) => new MCPServerStdio({ ...entry, name, toolFilter, cacheToolsList: true }),
);
await Promise.all(mcpServers.map((server) => server.connect()));
const agents = new Map(Object.keys(ALLOWED).map((name) => [name, new Agent({ name, mcpServers })]));

createServer(async (request, response) => {
  const form = new URLSearchParams(await text(request));
  const agent = agents.get(form.get("task"));
  if (!agent) return response.writeHead(404).end("There is no such task.");
  try {
    const result = await run(agent, form.get("prompt"), { maxTurns: 100 });
    response.end(result.finalOutput);
  } catch (error) {
    // The SDK ends a run when the model calls a tool that the agent does not have.
    response.writeHead(500).end(String(error));
  }
}).listen(Number(process.argv[2]), "127.0.0.1");
