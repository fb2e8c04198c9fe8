// The language server: keeps the open documents checked, and answers the editor's questions about them.

import { createConnection, TextDocumentSyncKind, TextDocuments } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { Analysis } from "./analysis.ts";
import { complete } from "./completion.ts";
import { settingsFor } from "./settings.ts";

/** Long enough for a burst of keystrokes to be checked once, and too short to notice. */
const PAUSE_MS = 40;

/** Serves until the editor says `exit` or closes the input, and then ends the process. */
export function serve(input: NodeJS.ReadableStream, output: NodeJS.WritableStream): void {
  const connection = createConnection(input, output);
  const documents = new TextDocuments(TextDocument);
  const analyses = new Map<string, Analysis>();
  const pending = new Map<string, NodeJS.Timeout>();

  function analysisOf(uri: string): Analysis | undefined {
    const document = documents.get(uri);
    if (document && !analyses.has(uri)) analyses.set(uri, new Analysis(document, settingsFor(uri)));
    return analyses.get(uri);
  }

  function forget(uri: string): void {
    analyses.delete(uri);
    clearTimeout(pending.get(uri));
    pending.delete(uri);
  }

  function publish(uri: string): void {
    try {
      const diagnostics = analysisOf(uri)?.diagnostics ?? [];
      void connection.sendDiagnostics({ uri, version: documents.get(uri)?.version, diagnostics });
    } catch (error) {
      connection.console.error(`internal error while checking ${uri}: ${error instanceof Error ? error.stack : error}`);
    }
  }

  function recheck(uri: string): void {
    forget(uri);
    pending.set(uri, setTimeout(publish, PAUSE_MS, uri));
  }

  /** Manifests and images may have changed. */
  function recheckAll(): void {
    for (const uri of documents.keys()) recheck(uri);
  }

  connection.onInitialize(() => ({
    serverInfo: { name: "dbuild" },
    capabilities: {
      textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
      hoverProvider: true,
      definitionProvider: true,
      completionProvider: { triggerCharacters: ["\\"] },
    },
  }));
  documents.onDidChangeContent(({ document }) => recheck(document.uri));
  documents.onDidSave(recheckAll);
  connection.onDidChangeWatchedFiles(recheckAll);
  documents.onDidClose(({ document: { uri } }) => {
    forget(uri);
    void connection.sendDiagnostics({ uri, diagnostics: [] });
  });
  connection.onHover(({ textDocument, position }) => analysisOf(textDocument.uri)?.hover(position));
  connection.onDefinition(({ textDocument, position }) => analysisOf(textDocument.uri)?.definition(position));
  connection.onCompletion(({ textDocument, position }) => {
    const document = documents.get(textDocument.uri);
    return document ? complete(document, position) : [];
  });
  documents.listen(connection);
  connection.listen();
}
