import { problems } from "./passwords.js";

export function createAccount({ login, password }) {
  const refused = problems(password, login);
  return refused.length > 0 ? { refused } : { account: { login: login.toLowerCase(), active: true } };
}
