// The gateway listens on every interface, and has no option to change that. Loading this first moves each server
// to a free port of 127.0.0.1, and tells the parent process its address.
import net from "node:net";

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...args) {
  this.once("listening", () => process.send(this.address()));
  const callback = args.find((arg) => typeof arg === "function");
  return listen.call(this, { host: "127.0.0.1", port: 0 }, callback);
};

// It must not outlive a benchmark that was killed.
process.on("disconnect", () => process.exit());
