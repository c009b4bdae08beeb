/** When the message should reach the user. */
export function deliveryTime(message, user, now) {
  return now;
}
