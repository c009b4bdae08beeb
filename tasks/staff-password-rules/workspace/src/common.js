export const COMMON = ["password", "letmein", "qwertyuiop", "welcome", "changeme", "administrator"];
