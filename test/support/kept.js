// Manifests of shell commands, and the files that a build has moved aside.

/** A `[command]` table that runs a line of shell. `keys` are further keys, whose values are lists of strings. */
export function shellStep(name, script, keys) {
  const lines = Object.entries({ args: ["sh", "-c", script], ...keys }).map(([key, value]) => {
    return `${key} = ${JSON.stringify(value)}\n`;
  });
  return `[command.${name}]\n${lines.join("")}`;
}

/** Each file that was moved aside in `folder`, as "PATH: CONTENT", sorted. */
export function keptIn(workspace, folder = ".") {
  const kept = `${folder}/.dbuild/kept`;
  return workspace
    .list(kept)
    .map((path) => `${path.replace(/^[^/]+\//, "")}: ${workspace.read(`${kept}/${path}`).trim()}`)
    .sort();
}
