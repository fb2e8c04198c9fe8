// Starts `dbuild lsp`, found on the PATH, for Diderot files.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const fileEvents = workspace.createFileSystemWatcher("**/{dbuild.toml,*.nrrd,*.nhdr}");
  const options = { documentSelector: [{ language: "diderot" }], synchronize: { fileEvents } };
  client = new LanguageClient("diderot", "Diderot", { command: "dbuild", args: ["lsp"] }, options);
  return client.start();
};

exports.deactivate = () => client?.stop();
