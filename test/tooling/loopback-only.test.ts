import assert from "node:assert/strict";
import dns from "node:dns";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import tls from "node:tls";
import { scratch } from "../support/files.js";
import { hostProgram } from "../support/program-host.js";
import { runNode } from "../support/processes.js";

// No name is ever looked up here, so nothing leaves the machine even if the guard fails.
const HOST = "outside.invalid";
const REFUSED = /only to loopback or a Unix socket, and not to outside\.invalid/;
const errorOf = async (emitter) => (await once(emitter, "error"))[0];

describe("the guard against connections that leave the machine", () => {
  const { lookup } = dns;
  before(() => {
    dns.lookup = (name, ...rest) =>
      name === "127.0.0.1"
        ? lookup(name, ...rest)
        : process.nextTick(rest.at(-1), new Error("It was looked up"));
  });
  after(() => (dns.lookup = lookup));

  const ROUTES = {
    fetch: () => fetch(`http://${HOST}`).catch((error) => error.cause),
    "fetch over TLS": () => fetch(`https://${HOST}`).catch((error) => error.cause),
    http: () => errorOf(http.get(`http://${HOST}/a`)),
    https: () => errorOf(https.get(`https://${HOST}/a`)),
    http2: () => errorOf(http2.connect(`https://${HOST}`)),
    tls: () => errorOf(tls.connect(443, HOST)),
    net: () => errorOf(net.connect({ host: HOST, port: 80 })),
    "a bare socket": () => errorOf(new net.Socket().connect(80, HOST)),
  };
  for (const [title, connect] of Object.entries(ROUTES))
    it(`refuses ${title} before a lookup`, async () => assert.match((await connect()).message, REFUSED));

  it("is in the processes that run apps", async () => {
    const code = `import dns from "node:dns";
      export async function ask() {
        const { lookup } = dns;
        dns.lookup = (...args) => process.nextTick(args.at(-1), new Error("It was looked up"));
        return fetch("http://${HOST}").catch((error) => error.cause.message).finally(() => (dns.lookup = lookup));
      }`;
    const folder = scratch({ "main.mjs": `${code}\nconsole.log(await ask());` });
    assert.match((await runNode(folder, "main.mjs")).stdout, REFUSED);
    assert.match(await (await hostProgram(folder, "hosted", code)).ask(), REFUSED);
  });

  it("lets a connection through to loopback and to a Unix socket", async () => {
    const pipe = path.join(process.platform === "win32" ? "\\\\?\\pipe" : "", scratch(), "a.sock");
    for (const address of [{ host: "127.0.0.1", port: 0 }, { path: pipe }]) {
      const server = net.createServer((socket) => socket.end("hello")).listen(address);
      await once(server, "listening");
      const socket = net.connect({ ...address, port: server.address().port });
      assert.equal(String(await once(socket, "data").finally(() => server.close())), "hello");
    }
  });

  it("tells loopback from other hosts", async () => {
    // Imported only now, so that the tests above show that the set-up has loaded it.
    const { outsideHostIn } = await import("../support/loopback-only.mjs");
    const formsOf = (host) => [[80, host], ["80", host], [{ host, port: 80 }], [[{ host, port: 80 }, null]]];
    for (const host of ["127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1", "localhost", undefined])
      for (const args of formsOf(host)) assert.equal(outsideHostIn(args), undefined, host);
    for (const host of [
      "192.0.2.1",
      "2001:db8::1",
      "::ffff:192.0.2.1",
      "127.0.0.1.invalid",
      "localhost.invalid",
    ])
      for (const args of formsOf(host)) assert.equal(outsideHostIn(args), host);
    for (const args of [["a.sock"], [{ path: "a.sock", host: HOST }], [80, () => {}]])
      assert.equal(outsideHostIn(args), undefined);
  });
});
