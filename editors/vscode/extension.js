// Starts `chiaro dap`, and makes F5 work on the open shader without a launch.json.

const vscode = require("vscode");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("chiaro", {
      createDebugAdapterDescriptor(session) {
        const program = vscode.workspace.getConfiguration("chiaro", session.workspaceFolder).get("path");
        return new vscode.DebugAdapterExecutable(program, ["dap"], { cwd: session.workspaceFolder?.uri.fsPath });
      },
    }),
    vscode.debug.registerDebugConfigurationProvider("chiaro", {
      resolveDebugConfiguration(_folder, configuration) {
        return { type: "chiaro", request: "launch", name: "Debug this shader", program: "${file}", ...configuration };
      },
    }),
  );
};
