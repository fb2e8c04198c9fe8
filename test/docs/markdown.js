// Reads the manual: its pages, their fenced blocks and their links.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/dbuild.js";

const FENCE = /^( *)```(\w*)(?: (file|terminal)=(\S+))?\n([\s\S]*?)^\1```$/gm;

function read(path) {
  const text = readFileSync(join(ROOT, path), "utf8");
  const prose = text.replace(FENCE, "");
  const blocks = [...text.matchAll(FENCE)].map(([, indent, language, key, name, body]) => ({
    language,
    ...(key && { [key]: name }),
    body: body.replace(new RegExp(`^${indent}`, "gm"), ""),
  }));
  const links = [...prose.replace(/`[^`]*`/g, "").matchAll(/\]\(([^)\s]+)\)|src="([^"]+)"/g)].map(([, a, b]) => a ?? b);
  const anchors = [...prose.matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return { path, blocks, links, anchors };
}

const docs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));

export const PAGES = ["README.md", ...docs.map((name) => `docs/${name}`)].map(read);

/** The commands of a `console` block, each with the lines that it is shown to print. */
export function transcript(body) {
  return body
    .split(/^\$ /m)
    .slice(1)
    .map((entry) => {
      const [command, ...printed] = entry.replaceAll("\\\n", "").split("\n");
      return { command, printed: printed.map((line) => line.trim()).filter(Boolean) };
    });
}
