// The preview's HTTP server. No request can name a file: it serves the page, and the gallery's arrays by number.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { ArrayError } from "./arrays.ts";
import type { Gallery } from "./gallery.ts";
import type { ShowRequest } from "./protocol.ts";

const LOOPBACK = "127.0.0.1";
/** Any other name may be a stranger's, pointed at this machine. The port is free, so that `ssh -L` can change it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
const MAX_BODY_BYTES = 2 ** 20;

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  // Browsers leave out `Origin` under "no-referrer". This keeps the token from other sites just as well.
  "Referrer-Policy": "same-origin",
  "Cache-Control": "no-store",
};

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly query: URLSearchParams;
}

type Route = (exchange: Exchange) => void | Promise<void>;

export interface PreviewServer {
  /** With the token. */
  readonly address: string;
  close(): void;
}

/** `pageFolder` holds the bundled page. Port 0 is any free one. */
export async function serve(gallery: Gallery, pageFolder: string, port: number): Promise<PreviewServer> {
  const token = randomBytes(16).toString("hex");
  const pageFile = async (name: string, type: string): Promise<Route> => {
    const text = (await readFile(join(pageFolder, name), "utf8")).replaceAll("?token=TOKEN", `?token=${token}`);
    return ({ response }) => send(response, 200, `${type}; charset=utf-8`, text);
  };
  const routes = new Map<string, Route>([
    ["GET /", await pageFile("index.html", "text/html")],
    ["GET /style.css", await pageFile("style.css", "text/css")],
    ["GET /main.js", await pageFile("main.js", "text/javascript")],
    ["GET /icon.svg", await pageFile("icon.svg", "image/svg+xml")],
    ["GET /events", (exchange) => sendEvents(gallery, exchange)],
    ["GET /array", (exchange) => sendArray(gallery, exchange)],
    ["POST /show", (exchange) => show(gallery, exchange)],
  ]);

  const server = createServer(async (request, response) => {
    try {
      const [path, search] = (request.url ?? "").split("?");
      const query = new URLSearchParams(search);
      guard(request, query, token);
      const route = routes.get(`${request.method} ${path}`);
      if (!route) throw new Refusal(404, "there is no such page");
      await route({ request, response, query });
    } catch (error) {
      const status = error instanceof Refusal ? error.status : error instanceof ArrayError ? 404 : 500;
      send(response, status, "text/plain; charset=utf-8", `${(error as Error).message}\n`);
    }
  });
  await once(server.listen(port, LOOPBACK), "listening");
  return {
    address: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    close: () => server.close().closeAllConnections(),
  };
}

function guard({ headers: { host = "", origin } }: IncomingMessage, query: URLSearchParams, token: string): void {
  if (!LOOPBACK_HOST.test(host)) throw new Refusal(403, `the preview answers only as ${LOOPBACK} or localhost`);
  if (origin !== undefined && origin !== `http://${host}`)
    throw new Refusal(403, "the preview answers only its own page");
  const given = Buffer.from(query.get("token") ?? "");
  if (given.length !== token.length || !timingSafeEqual(given, Buffer.from(token))) {
    throw new Refusal(403, "open the whole address that `dbuild watch --preview` printed, with its token");
  }
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { ...HEADERS, "Content-Type": type, "Content-Length": Buffer.byteLength(body) }).end(body);
}

function sendEvents(gallery: Gallery, { response }: Exchange): void {
  response.writeHead(200, { ...HEADERS, "Content-Type": "text/event-stream" });
  const stop = gallery.listen((update) => response.write(`data: ${JSON.stringify(update)}\n\n`));
  response.on("close", stop);
}

async function sendArray(gallery: Gallery, { response, query }: Exchange): Promise<void> {
  const at = query.get("at")?.split(",").map(Number);
  const slice = at && { across: Number(query.get("across")), down: Number(query.get("down")), at };
  send(response, 200, "application/octet-stream", await gallery.arrays.read(query.get("id") ?? "", slice));
}

async function show(gallery: Gallery, { request, response }: Exchange): Promise<void> {
  if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES)) {
    throw new Refusal(413, `the request must state its length, which may be ${MAX_BODY_BYTES} bytes at most`);
  }
  const body = (await json(request).catch(() => undefined)) as Partial<ShowRequest> | undefined;
  if (typeof body?.view !== "string") throw new Refusal(400, "the request must be JSON that names a view");
  const view = gallery.view(body.view);
  if (!view) throw new Refusal(404, "there is no such view");
  view.show(body.settings);
  response.writeHead(204, HEADERS).end();
}
