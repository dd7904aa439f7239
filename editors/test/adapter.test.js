// Drives `chiaro dap` with the client that VS Code's own adapters are tested with.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { spawn, execFileSync } = require("node:child_process");
const { after, test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");
const typescript = require("typescript");

const shaders = path.resolve(__dirname, "../../crates/cli/tests/debug");
const scratch = fs.mkdtempSync(path.join(__dirname, "node_modules", ".scratch-"));
/** All that the adapter has sent. */
const messages = [];

function session(name, body) {
  test(name, { timeout: 60_000 }, async () => {
    const adapter = spawn(process.env.CHIARO, ["dap"], { cwd: shaders, stdio: ["pipe", "pipe", "inherit"] });
    const exited = new Promise((resolve) => adapter.on("exit", resolve));
    const client = new DebugClient("", "", "chiaro");
    const dispatch = client.dispatch.bind(client);
    client.dispatch = (text) => (messages.push(JSON.parse(text)), dispatch(text));
    client.connect(adapter.stdout, adapter.stdin);
    try {
      await body(client, adapter);
      await client.disconnectRequest();
      assert.equal(await exited, 0);
    } finally {
      adapter.kill();
    }
  });
}

/** Sends a request, and describes the stop that follows. */
async function stop(client, request) {
  const [{ body }] = await Promise.all([client.waitForEvent("stopped", 30_000), request]);
  const { stackFrames } = (await client.stackTraceRequest({ threadId: body.threadId })).body;
  const where = stackFrames.map((frame) => `${frame.name}:${frame.line}`).join(" ");
  return { ...body, frames: stackFrames, summary: `${body.reason} ${where}` };
}

async function launch(client, launchArguments, configure = async () => {}) {
  await client.launch(launchArguments);
  await configure();
  return stop(client, client.configurationDoneRequest());
}

async function evaluate(client, expression, frame, context = "hover") {
  return (await client.evaluateRequest({ expression, frameId: frame?.id, context })).body.result;
}

async function children(client, { variablesReference }, page = {}) {
  const { variables } = (await client.variablesRequest({ variablesReference, ...page })).body;
  return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
}

for (const [file, args] of [["sum.comp", []], ["sum.hlsl", ["-O"]]]) {
  session(`from launch to exit in ${file}`, async (client) => {
    const program = path.join(shaders, file);
    await client.hitBreakpoint({ program, scene: "sum.toml", invocation: [1, 0, 0], args }, { path: program, line: 20 });
    const { threads } = (await client.threadsRequest()).body;
    assert.equal(threads.length, 8);
    assert.equal(threads[0].name, "invocation (1, 0, 0)");
    assert.ok(threads.some((thread) => thread.name === "invocation (2, 0, 0) [inactive]"));
    const thread = { threadId: threads[0].id };

    const inside = await stop(client, client.stepInRequest(thread));
    assert.equal(inside.summary, "step scale:10 main:20");
    assert.equal(await evaluate(client, "value * gain", inside.frames[0]), "3.0");
    const [locals, globals] = (await client.scopesRequest({ frameId: inside.frames[1].id })).body.scopes;
    const { item } = await children(client, locals);
    assert.equal(item.type, "Item");
    const { y } = await children(client, (await children(client, item)).place);
    assert.deepEqual([y.value, y.evaluateName], ["1.5", "item.place.y"]);
    const page = await children(client, (await children(client, globals)).items, { filter: "indexed", start: 3, count: 1 });
    assert.deepEqual(Object.values(page).map((element) => element.value), ["{place = (4.0, 3.5), count = 1}"]);

    assert.equal((await stop(client, client.nextRequest(thread))).summary, "step scale:11 main:20");
    assert.equal((await stop(client, client.stepBackRequest(thread))).summary, "step scale:10 main:20");
    assert.equal((await stop(client, client.stepOutRequest(thread))).summary, "step main:20");
    const again = await stop(client, client.continueRequest(thread));
    assert.equal(await evaluate(client, "total", again.frames[0]), "5.0");
    const back = await stop(client, client.reverseContinueRequest(thread));
    assert.equal(await evaluate(client, "total", back.frames[0]), "2.0");

    await client.setBreakpointsRequest({ source: { path: program }, breakpoints: [] });
    const [{ body }] = await Promise.all([
      client.waitForEvent("exited"),
      client.waitForEvent("terminated"),
      client.continueRequest(thread),
    ]);
    assert.equal(body.exitCode, 0);
  });
}

session("each kind of breakpoint", async (client) => {
  const source = { path: path.join(shaders, "sum.comp") };
  const first = await launch(client, { program: "sum.comp", scene: "sum.toml" }, async () => {
    const lines = [{ line: 18, condition: "index == 99" }, { line: 99 }, { line: 20, hitCondition: "3" }];
    const { breakpoints } = (await client.setBreakpointsRequest({ source, breakpoints: lines })).body;
    assert.deepEqual(breakpoints.map((one) => [one.verified, one.line]), [[true, 19], [false, undefined], [true, 20]]);
    await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "scale", condition: "times == 2" }] });
  });
  assert.deepEqual([first.summary, first.hitBreakpointIds], ["breakpoint main:20", [3]]);
  assert.equal((await stop(client, client.continueRequest(first))).summary, "function breakpoint scale:10 main:20");

  const { dataId } = (await client.dataBreakpointInfoRequest({ name: "results[9]" })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
  const written = await stop(client, client.continueRequest(first));
  assert.equal(written.summary, "data breakpoint main:25");
  assert.match(await evaluate(client, "who partial[12]", written.frames[0], "repl"), /invocation \(28, 0, 0\)/);
  const switched = await stop(client, evaluate(client, "invocation 3", written.frames[0], "repl"));
  assert.equal(await evaluate(client, "total", switched.frames[0], "repl"), "11.0");
});

session("a fault is an exception, and embedded text comes by reference", async (client) => {
  const [copy, program] = ["copy.comp", "copy.spv"].map((name) => path.join(scratch, name));
  fs.copyFileSync(path.join(shaders, "faults.comp"), copy);
  execFileSync(process.env.CHIARO, ["compile", "-g", copy, "-o", program]);
  fs.appendFileSync(copy, "// The file has changed since.\n");
  const fault = await launch(client, { program, scene: "faults.toml" }, () =>
    client.setExceptionBreakpointsRequest({ filters: ["nan"] }),
  );
  assert.equal(fault.summary, "exception root:6 main:12");
  assert.match((await client.exceptionInfoRequest(fault)).body.description, /Sqrt\(-0\.5\)/);
  const { sources } = (await client.send("loadedSources", {})).body;
  assert.deepEqual(sources, [fault.frames[0].source]);
  const { content } = (await client.sourceRequest({ sourceReference: sources[0].sourceReference })).body;
  assert.equal(content, fs.readFileSync(path.join(shaders, "faults.comp"), "utf8"));
});

session("an endless loop prints, takes a breakpoint and pauses", async (client) => {
  await client.launch({ program: "endless.comp", args: ["--max-steps", "999999999999"] });
  await Promise.all([client.assertOutput("stdout", "looping\n"), client.configurationDoneRequest()]);
  const source = { path: path.join(shaders, "endless.comp") };
  const hit = await stop(client, client.setBreakpointsRequest({ source, breakpoints: [{ line: 10 }] }));
  assert.equal(hit.summary, "breakpoint main:10");
  await client.setBreakpointsRequest({ source, breakpoints: [] });
  await client.continueRequest(hit);
  const { threads } = (await client.threadsRequest()).body;
  assert.equal((await stop(client, client.pauseRequest({ threadId: threads[0].id }))).reason, "pause");
  await Promise.all([client.waitForEvent("terminated"), client.terminateRequest({})]);
});

session("mistakes get answers", async (client, adapter) => {
  await client.initializeRequest();
  await assert.rejects(client.launchRequest({ program: "layers.toml", stage: "frag" }), /does not compile/);
  await assert.rejects(client.launchRequest({ program: "sum.comp", pixel: [1] }), /X,Y/);
  const early = { source: { path: path.join(shaders, "sum.comp") }, breakpoints: [{ line: 18 }] };
  assert.equal((await client.setBreakpointsRequest(early)).body.breakpoints[0].verified, false);
  const [changed] = await Promise.all([
    client.waitForEvent("breakpoint"),
    client.launchRequest({ program: "sum.comp", stopOnEntry: true }),
  ]);
  assert.equal(changed.body.breakpoint.line, 19);
  const entry = await stop(client, client.configurationDoneRequest());
  assert.equal(entry.summary, "entry main:15");
  adapter.stdin.write("Content-Length: 3\r\n\r\n{]}");
  await client.assertOutput("stderr", "a message is not JSON");
  await assert.rejects(client.send("frobnicate", {}), /not supported/);
  await assert.rejects(client.stackTraceRequest({ threadId: "first" }), /must be a number/);
  await assert.rejects(client.variablesRequest({ variablesReference: 99 }), /not one of the present stop/);
  await assert.rejects(evaluate(client, "1 +", entry.frames[0]), /missing/);
  assert.equal(await evaluate(client, "1 + 1", entry.frames[0]), "2");
});

/** The complaints of the type checker. The protocol's types are generated from its schema. */
function violations(sent) {
  const capitalized = (name) => name[0].toUpperCase() + name.slice(1);
  const typeOf = ({ type, event, command, success }) =>
    type === "event" ? `${capitalized(event)}Event` : success ? `${capitalized(command)}Response` : "ErrorResponse";
  const lines = sent.map((message) => `(${JSON.stringify(message)}) satisfies DebugProtocol.${typeOf(message)};`);
  const file = path.join(scratch, "messages.ts");
  fs.writeFileSync(file, ['import { DebugProtocol } from "@vscode/debugprotocol";', ...lines].join("\n"));
  const diagnostics = typescript.getPreEmitDiagnostics(typescript.createProgram([file], { strict: true, types: [] }));
  return diagnostics.map((diagnostic) => typescript.flattenDiagnosticMessageText(diagnostic.messageText, " "));
}

test("each message fits the protocol", () => {
  assert.ok(messages.length > 100);
  assert.deepEqual(violations(messages), []);
  assert.equal(violations([{ seq: 1, type: "event", event: "stopped", body: { threadId: 1 } }]).length, 1);
});

after(() => fs.rmSync(scratch, { recursive: true }));
