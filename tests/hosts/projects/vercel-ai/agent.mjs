// An agent that merges the tools of all servers, and limits them with `activeTools`.

import { readFileSync } from "node:fs";

import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs } from "ai";

const { mcpServers } = JSON.parse(readFileSync(process.env.CHECKER_MCP_CONFIG, "utf8"));
const clients = await Promise.all(
  Object.values(mcpServers).map((entry) => createMCPClient({ transport: new StdioTransport(entry) })),
);
try {
  const { text } = await generateText({
    model: openai("gpt-4.1"),
    prompt: process.argv[2],
    tools: Object.assign({}, ...(await Promise.all(clients.map((client) => client.tools())))),
    activeTools: ["lookup_record"],
    stopWhen: stepCountIs(20),
  });
  console.log(text);
} finally {
  await Promise.all(clients.map((client) => client.close()));
}
