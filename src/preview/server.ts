// The preview's server. Over HTTP it serves the page, and arrays by number; no address names a file. All else goes over
// a WebSocket, since a browser allows only six HTTP connections to one server, for all its tabs together.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { type WebSocket, WebSocketServer } from "ws";
import { ArrayError, bytesOf } from "./arrays.ts";
import type { Gallery, Page } from "./gallery.ts";
import type { Reply, Request, Result } from "./protocol.ts";
import { parseRequest } from "./requests.ts";

const LOOPBACK = "127.0.0.1";
/** Any other name may be a stranger's, pointed at this machine. The port is free, so that `ssh -L` can change it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
const MAX_REQUEST_BYTES = 2 ** 20;
/** A result up to this size is sent before the page asks for it, which saves a round trip. */
const MAX_PUSHED_BYTES = 16 * 2 ** 20;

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

type Route = (response: ServerResponse, query: URLSearchParams) => void;

export interface ServerOptions {
  readonly gallery: Gallery;
  /** Throws if the request cannot be carried out. */
  readonly answer: (page: Page, request: Request) => Reply;
  /** It holds the bundled page. */
  readonly pageFolder: string;
  /** 0 is any free one. */
  readonly port: number;
}

export interface PreviewServer {
  /** With the token. */
  readonly address: string;
  close(): void;
}

export async function serve(options: ServerOptions): Promise<PreviewServer> {
  const token = randomBytes(16).toString("hex");
  const pageFile = async (name: string, type: string): Promise<Route> => {
    const text = (await readFile(join(options.pageFolder, name), "utf8")).replaceAll("?token=TOKEN", `?token=${token}`);
    return (response) => send(response, 200, `${type}; charset=utf-8`, text);
  };
  const routes = new Map<string, Route>([
    ["GET /", await pageFile("index.html", "text/html")],
    ["GET /style.css", await pageFile("style.css", "text/css")],
    ["GET /main.js", await pageFile("main.js", "text/javascript")],
    ["GET /icon.svg", await pageFile("icon.svg", "image/svg+xml")],
    ["GET /array", (response, query) => send(response, 200, "application/octet-stream", arrayFor(options, query))],
  ]);

  const server = createServer((request, response) => {
    try {
      const { path, query } = admit(request, token);
      const route = routes.get(`${request.method} ${path}`);
      if (!route) throw new Refusal(404, "there is no such page");
      route(response, query);
    } catch (error) {
      send(response, statusOf(error), "text/plain; charset=utf-8", `${(error as Error).message}\n`);
    }
  });
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_REQUEST_BYTES });
  server.on("upgrade", (request, stream, head) => {
    stream.on("error", () => stream.destroy());
    try {
      if (admit(request, token).path !== "/socket") throw new Refusal(404, "there is no such page");
      sockets.handleUpgrade(request, stream, head, (socket) => connect(options, socket));
    } catch (error) {
      stream.end(`HTTP/1.1 ${statusOf(error)} Refused\r\nConnection: close\r\n\r\n`);
    }
  });

  await once(server.listen(options.port, LOOPBACK), "listening");
  return {
    address: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    close() {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}

/** Refuses all but the preview's own page. */
function admit({ url = "", headers }: IncomingMessage, token: string): { path: string; query: URLSearchParams } {
  const { host = "", origin } = headers;
  if (!LOOPBACK_HOST.test(host)) throw new Refusal(403, `the preview answers only as ${LOOPBACK} or localhost`);
  if (origin !== undefined && origin !== `http://${host}`)
    throw new Refusal(403, "the preview answers only its own page");
  const [path, search] = url.split("?");
  const query = new URLSearchParams(search);
  const given = Buffer.from(query.get("token") ?? "");
  if (given.length !== token.length || !timingSafeEqual(given, Buffer.from(token))) {
    throw new Refusal(403, "open the whole address that `dbuild watch --preview` printed, with its token");
  }
  return { path, query };
}

function statusOf(error: unknown): number {
  return error instanceof Refusal ? error.status : error instanceof ArrayError ? 404 : 500;
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { ...HEADERS, "Content-Type": type, "Content-Length": Buffer.byteLength(body) }).end(body);
}

function arrayFor({ gallery: { arrays } }: ServerOptions, query: URLSearchParams): Buffer {
  const [id, across, down] = ["id", "across", "down"].map((name) => Number(query.get(name)));
  const at = query.get("at")?.split(",").map(Number);
  return at ? arrays.readSlice(id, { across, down, at }) : arrays.read(id);
}

function connect({ gallery, answer }: ServerOptions, socket: WebSocket): void {
  let pushed: number | undefined;
  const arraysToPush = ({ serial, frames }: Result): number[] => {
    // A page that is slow to read fetches what it gets round to.
    if (serial === pushed || frames.length > 1 || socket.bufferedAmount > 0) return [];
    pushed = serial;
    const arrays = frames[0].outputs.flatMap(({ array, lines }) => (lines ? [array, lines] : [array]));
    const whole = arrays.filter(({ sizes }) => sizes.length < 3);
    return whole.reduce((sum, array) => sum + bytesOf(array), 0) > MAX_PUSHED_BYTES ? [] : whole.map(({ id }) => id);
  };
  const page: Page = {
    send(update) {
      const result = update.kind === "view" && update.view.id === page.selected ? update.view.result : undefined;
      const following = result && arraysToPush(result);
      // The page takes in the update while the samples are on their way.
      socket.send(JSON.stringify({ ...update, following }));
      for (const id of following ?? []) socket.send(gallery.arrays.read(id));
    },
  };

  socket.on("message", (data) => {
    try {
      page.send({ kind: "reply", ...answer(page, parseRequest(data.toString())) });
    } catch (error) {
      page.send({ kind: "reply", error: (error as Error).message });
    }
  });
  socket.on("error", () => socket.terminate());
  socket.on("close", () => gallery.leave(page));
  gallery.join(page);
}
