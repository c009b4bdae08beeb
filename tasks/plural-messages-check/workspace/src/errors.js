export class MessageError extends Error {
  name = "MessageError";
}
