const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

function sinceMidnight(clock) {
  const [hours, minutes] = clock.split(":").map(Number);
  return (hours * 60 + minutes) * MINUTE;
}

const withinDay = (span) => (span + DAY) % DAY;

/** When the message should reach the user. */
export function deliveryTime(message, user, now) {
  if (message.urgent || !user.quiet) return now;
  const from = sinceMidnight(user.quiet.from);
  const length = withinDay(sinceMidnight(user.quiet.to) - from);
  const elapsed = withinDay(now.getTime() + (user.offsetMinutes ?? 0) * MINUTE - from);
  return new Date(now.getTime() + Math.max(length - elapsed, 0));
}
