export function problems(password, login) {
  return password.length < 6 ? ["too-short"] : [];
}
