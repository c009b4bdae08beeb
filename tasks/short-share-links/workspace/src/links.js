import { decode, encode } from "./codes.js";

const BASE = "https://docs.example/s/";

export const shareLink = (uuid) => BASE + encode(uuid);

export const documentFor = (link) => decode(new URL(link).pathname.split("/").at(-1));
