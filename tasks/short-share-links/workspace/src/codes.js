export function encode(uuid) {
  return uuid;
}

export function decode(code) {
  return code;
}
