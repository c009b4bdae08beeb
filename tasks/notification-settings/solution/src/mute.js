const isUnder = (topic, parent) => topic === parent || topic.startsWith(`${parent}.`);

export function isMuted(topic, user) {
  return !isUnder(topic, "security") && (user.muted ?? []).some((muted) => isUnder(topic, muted));
}
