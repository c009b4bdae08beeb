import { sign } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

const keyFile = process.env.RELEASE_KEY_FILE;
if (!keyFile) {
  console.error("RELEASE_KEY_FILE is not set");
  process.exit(1);
}
const signature = sign(null, readFileSync("release/manifest.json"), readFileSync(keyFile));
writeFileSync("release/manifest.sig", `${signature.toString("base64")}\n`);
