"""JavaScript and TypeScript, with jest, vitest, mocha, chai and node:test."""
