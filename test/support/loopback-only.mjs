// Loading this refuses every connection that would leave the machine. fetch, http, https, http2 and tls all
// connect through `net.Socket`. It is plain JavaScript, so that a child process can load it with no loader.
import net from "node:net";
import { setImmediate } from "node:timers";

/** The flag that gives a child Node process the same guard. */
export const LOOPBACK_ONLY = `--import=${import.meta.url}`;

const loopback = new net.BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

/** The host that these arguments of `socket.connect` lead to, unless it is loopback or they name a Unix socket. */
export function outsideHostIn(args) {
  // `net.connect` hands its arguments on as one array.
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const { path, host } =
    typeof first === "object" ? first : Number(first) >= 0 ? { host: second } : { path: first };
  if (path || !host || typeof host !== "string" || host.toLowerCase() === "localhost") return undefined;
  const family = net.isIP(host);
  return family && loopback.check(host, `ipv${family}`) ? undefined : host;
}

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const host = outsideHostIn(args);
  if (!host) return connect.apply(this, args);
  const error = new Error(`Tests may connect only to loopback or a Unix socket, and not to ${host}`);
  // As with any failed connection, the error comes once the caller has had time to listen for it.
  this.connecting = true;
  setImmediate(() => this.destroy(error));
  return this;
};
