// Stands for the server that your project uses.

import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const server = new McpServer({ name: "records", version: "1.0.0" });
const labels = new Map([["R-1", "open"]]);

server.registerTool(
  "lookup_record",
  { description: "Look up a record by its id.", inputSchema: z.object({ id: z.string() }) },
  ({ id }) => ({ content: [{ type: "text", text: labels.get(id) ?? "unknown" }] }),
);
server.registerTool(
  "label_record",
  {
    description: "Set a label on a record.",
    inputSchema: z.object({ id: z.string(), label: z.string() }),
  },
  ({ id, label }) => {
    labels.set(id, label);
    return { content: [] };
  },
);

await server.connect(new StdioServerTransport());
