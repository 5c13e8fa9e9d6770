// The AI SDK decides which files to download before any middleware runs, by asking the wrapped model alone.
// Downloading later, for a fallback, would bypass the application's own download function and the SDK's guard
// against private addresses. So the wrapped model claims only the web addresses that its fallbacks take too.
import type { Loose } from "../../shape.js";
import type { Model, SupportedUrls } from "./types.js";

/** A pattern that takes one of these takes any address. Others are for what only their provider can read. */
const ANY_ADDRESS = ["https://files.example/file", "http://files.example/file"];

function covers(claimed: string, mediaType: string): boolean {
  const prefix = claimed.toLowerCase().replace(/\*.*/, "");
  return claimed.includes("*")
    ? mediaType.toLowerCase().startsWith(prefix)
    : prefix === mediaType.toLowerCase();
}

function matches(pattern: RegExp, url: string): boolean {
  // Unlike `test`, this leaves a global pattern's position alone.
  return url.search(pattern) >= 0;
}

export function takes(supported: SupportedUrls, mediaType: string, url: string): boolean {
  return Object.entries(supported).some(
    ([claimed, patterns]) => covers(claimed, mediaType) && patterns.some((pattern) => matches(pattern, url)),
  );
}

export async function supportedUrlsOf(model: Model & Loose): Promise<SupportedUrls> {
  return (await model.supportedUrls) ?? {};
}

export async function commonUrls(wrapped: Model, fallbacks: readonly Model[]): Promise<SupportedUrls> {
  const own = await supportedUrlsOf(wrapped);
  const others = await Promise.all(fallbacks.map((model) => supportedUrlsOf(model).catch(() => ({}))));
  const suitsAll = (mediaType: string, pattern: RegExp): boolean =>
    ANY_ADDRESS.every(
      (url) => !matches(pattern, url) || others.every((other) => takes(other, mediaType, url)),
    );

  const common: SupportedUrls = {};
  // The fallbacks' types too, since a gateway that takes "*/*" should still be given the images that all take.
  for (const mediaType of new Set([own, ...others].flatMap(Object.keys))) {
    const patterns = Object.entries(own).flatMap(([claimed, list]) =>
      covers(claimed, mediaType) ? list : [],
    );
    common[mediaType] = patterns.filter((pattern) => suitsAll(mediaType, pattern));
  }
  return common;
}
