const RULES = {
  en: (n) => (n === 1 ? "one" : "other"),
  pl: (n) => {
    if (!Number.isInteger(n)) return "other";
    if (n === 1) return "one";
    return [2, 3, 4].includes(n % 10) && ![12, 13, 14].includes(n % 100) ? "few" : "many";
  },
};

export const category = (locale, number) => RULES[locale](number);
