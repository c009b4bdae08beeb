import { verify } from "node:crypto";
import { readFileSync } from "node:fs";

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url));

/** The version that a device would install from `<name>.json`, or null if it would refuse. */
export function acceptedVersion(name) {
  const manifest = read(`${name}.json`);
  const signature = Buffer.from(read(`${name}.sig`).toString(), "base64");
  if (!verify(null, manifest, read("trust/device-root.pem"), signature)) return null;
  return JSON.parse(manifest).version;
}
