export function isMuted(topic, user) {
  return (user.muted ?? []).includes(topic);
}
