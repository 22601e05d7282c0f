// Plays the scenario through the official TypeScript client, and prints what it saw.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const { server, cases } = JSON.parse(process.argv[2]);
const answers = [];
const asked = [];
const attached = [];
const progress = [];

const client = new Client({ name: "scenario", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  asked.push(answers.length);
  // Accepting the form without filling it in has to count as no.
  const [field] = params.requestedSchema.required;
  return { action: "accept", content: cases[answers.length].approve ? { [field]: true } : {} };
});
await client.connect(
  server.url
    ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: server.headers } })
    : new StdioClientTransport(server),
);

// After this listing, the client checks each structured result against its schema.
const { tools } = await client.listTools();
let session;
for (const { tool, arguments: given } of cases) {
  const sent = given.session_id === "$session" ? { ...given, session_id: session } : given;
  const onprogress = (report) => progress.push([report.progress, report.total, report.message]);
  const result = await client.callTool({ name: tool, arguments: sent }, undefined, { onprogress });
  attached.push(...result.content.slice(1));
  session = result.structuredContent?.session_id ?? session;
  answers.push([result.content[0].text, result.isError ?? false]);
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), answers, asked, attached, progress }));
