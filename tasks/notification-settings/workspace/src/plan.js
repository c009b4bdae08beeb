import { isMuted } from "./mute.js";
import { deliveryTime } from "./schedule.js";
import { smsText } from "./sms.js";

export function plan(message, user, now) {
  if (isMuted(message.topic, user)) return null;
  return {
    channel: user.channel,
    text: user.channel === "sms" ? smsText(message.text) : message.text,
    at: deliveryTime(message, user, new Date(now)).toISOString(),
  };
}
