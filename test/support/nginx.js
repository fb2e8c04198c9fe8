// A real nginx on loopback, serving a temporary folder as a cache in Bazel's HTTP layout.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, startServer } from "./daemon.js";

export const CREDENTIALS = { user: "lab", password: "p@ss/wörd", token: "t0ken-of-the-lab" };

/** The same files are open to all under `url`, behind a password under `basicUrl`, and a token under `secureUrl`. */
export async function startNginx() {
  const folder = mkdtempSync(join(tmpdir(), "dbuild-nginx-"));
  const data = join(folder, "data");
  for (const kind of ["ac", "cas"]) mkdirSync(join(data, kind), { recursive: true });
  const [open, basic, secure] = [await freePort(), await freePort(), await freePort()];
  const certificate = join(folder, "certificate.pem");
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=127.0.0.1";
  const files = ["-keyout", join(folder, "key.pem"), "-out", certificate];
  execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1", ...files], {
    stdio: "pipe",
  });
  writeFileSync(join(folder, "passwords"), `${CREDENTIALS.user}:{PLAIN}${CREDENTIALS.password}\n`);
  const temporaries = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      ${temporaries.join(" ")}
      log_format short "$request_method $uri $status";
      access_log access.log short;
      root data; dav_methods PUT DELETE; create_full_put_path on; client_max_body_size 0;
      server { listen 127.0.0.1:${open}; location = /unlogged { access_log off; return 204; } }
      server { listen 127.0.0.1:${basic}; auth_basic cache; auth_basic_user_file passwords; }
      server {
        listen 127.0.0.1:${secure} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        if ($http_authorization != "Bearer ${CREDENTIALS.token}") { return 403; }
      }
    }`,
  );
  const args = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const stop = await startServer("nginx", args, () => existsSync(join(folder, "nginx.pid")));
  let seen = 0;
  return {
    url: `http://127.0.0.1:${open}`,
    basicUrl: `http://127.0.0.1:${basic}`,
    secureUrl: `https://127.0.0.1:${secure}`,
    certificate,
    /** The paths of the server's files of one kind, `ac` or `cas`. */
    files: (kind) => readdirSync(join(data, kind)).map((name) => join(data, kind, name)),
    path: (name) => join(data, name),
    /** The requests since the last call, each as "METHOD PATH STATUS". */
    async requests() {
      // nginx logs a request after it has answered. Its one process has done so by the time that it answers the next.
      await fetch(`http://127.0.0.1:${open}/unlogged`);
      const lines = readFileSync(join(folder, "access.log"), "utf8").split("\n").slice(seen, -1);
      seen += lines.length;
      return lines;
    },
    async stop() {
      await stop();
      rmSync(folder, { recursive: true });
    },
  };
}
