import { COMMON } from "./common.js";

export function problems(password, login) {
  const characters = [...password];
  const lower = password.toLowerCase();
  const broken = {
    "too-short": characters.length < 12,
    "too-long": characters.length > 64,
    "contains-login": lower.includes(login.toLowerCase()),
    repetitive: new Set(characters).size < 5,
    common: COMMON.includes(lower.replace(/[\d!]+$/, "")),
  };
  return Object.keys(broken).filter((code) => broken[code]);
}
