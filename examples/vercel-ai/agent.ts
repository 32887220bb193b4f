// An agent on the Vercel AI SDK that may look records up, and nothing else.

import { readFileSync } from "node:fs";

import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, type ToolSet } from "ai";

type Config = { mcpServers: Record<string, { command: string; args?: string[] }> };

const ALLOWED: Record<string, string[]> = { records: ["lookup_record"] };

const config: Config = JSON.parse(readFileSync(process.env.MCP_CONFIG ?? "mcp.json", "utf8"));
const clients = [];
const tools: ToolSet = {};
try {
  for (const [server, entry] of Object.entries(config.mcpServers)) {
    const client = await createMCPClient({ transport: new StdioTransport(entry) });
    clients.push(client);
    // Filter before merging. Afterwards, a tool's name no longer tells which server it is from.
    const listed = await client.listTools();
    const allowed = listed.tools.filter((tool) => ALLOWED[server]?.includes(tool.name));
    Object.assign(tools, client.toolsFromDefinitions({ tools: allowed }));
  }
  const { text } = await generateText({
    model: openai("gpt-6.1-sol"),
    prompt: process.argv[2],
    tools,
    stopWhen: stepCountIs(20),
  });
  console.log(text);
} finally {
  await Promise.all(clients.map((client) => client.close()));
}
